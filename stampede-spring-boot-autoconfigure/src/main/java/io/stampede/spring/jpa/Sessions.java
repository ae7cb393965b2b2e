package io.stampede.spring.jpa;

import com.github.benmanes.caffeine.cache.Caffeine;
import io.stampede.core.concurrent.Time;
import io.stampede.objects.copy.ValueCopier;
import io.stampede.spring.transaction.Usage;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.PersistenceException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.hibernate.engine.spi.SessionImplementor;
import org.hibernate.event.spi.EventType;
import org.hibernate.event.spi.PostLoadEvent;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.core.PriorityOrdered;
import org.springframework.orm.jpa.AbstractEntityManagerFactoryBean;
import org.springframework.orm.jpa.EntityManagerFactoryInfo;
import org.springframework.orm.jpa.EntityManagerFactoryUtils;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Finds the application's Hibernate sessions, and puts a {@link SessionWatch} on each one. A session is Hibernate's
 * persistence context. Only Spring's JPA factory beans tell of a session as it opens, so any other is first seen when a
 * transaction or a load begins. All threads share this class, which keeps its state in concurrent collections.
 */
public final class Sessions implements BeanPostProcessor, PriorityOrdered {

    private static final Log log = LogFactory.getLog(Sessions.class);

    private final EntityManagerInitializers initializers;
    private final Supplier<Time> time;
    private final Supplier<Usage> usage;
    private final Supplier<ValueCopier> copier;
    private final List<EntityManagerFactory> beans = new CopyOnWriteArrayList<>();
    private final Map<SessionFactoryImplementor, Boolean> listenedTo = new ConcurrentHashMap<>();

    /** The keys are weak, in case the application never closes a session. */
    private final Map<Object, SessionWatch> watches = Caffeine.newBuilder()
            .weakKeys()
            .executor(Runnable::run)
            .<Object, SessionWatch>build()
            .asMap();

    /** The factory beans that could not be given an initializer, and that no warning has named yet. */
    private final Queue<String> withoutInitializer = new ConcurrentLinkedQueue<>();

    public Sessions(Supplier<Time> time, Supplier<Usage> usage, Supplier<ValueCopier> copier) {
        this(EntityManagerInitializers.SPRINGS, time, usage, copier);
    }

    Sessions(
            EntityManagerInitializers initializers,
            Supplier<Time> time,
            Supplier<Usage> usage,
            Supplier<ValueCopier> copier) {
        this.initializers = initializers;
        this.time = time;
        this.usage = usage;
        this.copier = copier;
    }

    @Override
    public int getOrder() {
        return LOWEST_PRECEDENCE;
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (bean instanceof AbstractEntityManagerFactoryBean factory) {
            if (!initializers.add(factory, this::opened)) {
                withoutInitializer.add(name);
            }
        } else if (bean instanceof EntityManagerFactory factory) {
            beans.add(factory);
        }
        return bean;
    }

    private void opened(EntityManager manager) {
        SessionImplementor session = usage.get().isPossible() ? sessionOf(manager) : null;
        if (session != null) {
            watch(session);
        }
    }

    private void listenTo(SessionFactoryImplementor factory) {
        listenedTo.computeIfAbsent(factory, unused -> {
            factory.getEventEngine()
                    .getListenerRegistry()
                    .getEventListenerGroup(EventType.POST_LOAD)
                    .appendListener(this::loaded);
            return true;
        });
    }

    /** Hibernate cannot remove a listener, and a session may have opened before start-up found Stampede unused. */
    private void loaded(PostLoadEvent event) {
        if (usage.get().isPossible() && event.getSession() != null) {
            ReadOnlyState.remember(event, copier.get());
        }
    }

    SessionWatch watch(SessionImplementor session) {
        SessionWatch watch = watches.get(session);
        if (watch == null) {
            listenTo(session.getFactory());
            watch = new SessionWatch(
                    time.get(), session.getPersistenceContextInternal().getNumberOfManagedEntities() > 0);
            session.addEventListeners(watch);
            watches.put(session, watch);
        }
        return watch;
    }

    /** Prepares for a load, which may open a session that nobody has seen yet. */
    void loadBegins() {
        readyFactories().forEach(this::listenTo);
        String factory = withoutInitializer.poll();
        if (factory != null) {
            log.warn("With this version of Spring, Stampede cannot tell when '" + factory + "' opens a session. If a"
                    + " session has read entities outside a transaction, a load in it may not be stored.");
        }
    }

    boolean hasFactories() {
        return !beans.isEmpty();
    }

    List<SessionFactoryImplementor> factories() {
        List<SessionFactoryImplementor> factories = new ArrayList<>();
        for (EntityManagerFactory bean : beans) {
            SessionFactoryImplementor factory = factoryOf(bean);
            if (factory != null && !factories.contains(factory)) {
                factories.add(factory);
            }
        }
        return factories;
    }

    /**
     * The factories that can be asked without waiting. Spring may still be building one of its own on another thread,
     * so such a factory counts only once it has opened a session.
     */
    List<SessionFactoryImplementor> readyFactories() {
        List<SessionFactoryImplementor> ready = new ArrayList<>(listenedTo.keySet());
        for (EntityManagerFactory bean : beans) {
            SessionFactoryImplementor factory = bean instanceof EntityManagerFactoryInfo ? null : factoryOf(bean);
            if (factory != null) {
                ready.add(factory);
            }
        }
        return ready;
    }

    /** A number that grows whenever {@link #readyFactories} does. */
    int generation() {
        return beans.size() + listenedTo.size();
    }

    /** The sessions that open-in-view or a transaction has bound to this thread. */
    List<SessionImplementor> bound() {
        List<SessionImplementor> sessions = new ArrayList<>(1);
        for (Object resource :
                TransactionSynchronizationManager.getResourceMap().values()) {
            SessionImplementor session = resource instanceof EntityManagerHolder holder ? sessionIn(holder) : null;
            if (session != null) {
                sessions.add(session);
            }
        }
        return sessions;
    }

    /** The session that a repository of this factory would use on this thread, unless it would close that at once. */
    @Nullable
    SessionImplementor current(SessionFactoryImplementor factory) {
        for (SessionImplementor session : bound()) {
            if (session.getFactory() == factory) {
                return session;
            }
        }
        // In another manager's transaction, Spring opens this factory's session only when somebody asks for it.
        if (TransactionSynchronizationManager.isSynchronizationActive()) {
            for (EntityManagerFactory bean : beans) {
                if (factoryOf(bean) == factory) {
                    return sessionOf(EntityManagerFactoryUtils.getTransactionalEntityManager(bean));
                }
            }
        }
        return null;
    }

    /** A holder may have only a stateless session, which holds no entities. It has no public method that says so. */
    private static @Nullable SessionImplementor sessionIn(EntityManagerHolder holder) {
        try {
            return sessionOf(holder.getEntityManager());
        } catch (IllegalStateException onlyStateless) {
            return null;
        }
    }

    private static @Nullable SessionImplementor sessionOf(@Nullable EntityManager manager) {
        return manager != null && manager.isOpen() && manager.getDelegate() instanceof SessionImplementor session
                ? session
                : null;
    }

    static @Nullable SessionFactoryImplementor factoryOf(EntityManagerFactory bean) {
        try {
            return bean.unwrap(SessionFactoryImplementor.class);
        } catch (PersistenceException anotherProvider) {
            return null;
        }
    }
}
