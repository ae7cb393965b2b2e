package io.stampede.jpa;

import com.github.benmanes.caffeine.cache.Caffeine;
import io.stampede.concurrent.Time;
import io.stampede.copy.ValueCopier;
import io.stampede.transaction.Usage;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.PersistenceException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.hibernate.engine.spi.SessionImplementor;
import org.hibernate.event.spi.EventType;
import org.hibernate.event.spi.PostLoadEvent;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.core.PriorityOrdered;
import org.springframework.orm.jpa.AbstractEntityManagerFactoryBean;
import org.springframework.orm.jpa.EntityManagerFactoryInfo;
import org.springframework.orm.jpa.EntityManagerFactoryUtils;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Finds the application's Hibernate sessions, and puts a {@link SessionWatch} on each one as it opens. A session is
 * Hibernate's persistence context. All threads share this class, which keeps its state in concurrent collections.
 */
public final class Sessions implements BeanPostProcessor, PriorityOrdered {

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

    public Sessions(Supplier<Time> time, Supplier<Usage> usage, Supplier<ValueCopier> copier) {
        this.time = time;
        this.usage = usage;
        this.copier = copier;
    }

    @Override
    public int getOrder() {
        return LOWEST_PRECEDENCE;
    }

    @Override
    @SuppressWarnings("unchecked") // the field's declared type
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (bean instanceof AbstractEntityManagerFactoryBean factory) {
            // Spring has room for one initializer and no getter for it, and the application's own must go on running.
            Consumer<EntityManager> own = (Consumer<EntityManager>)
                    new DirectFieldAccessor(factory).getPropertyValue("entityManagerInitializer");
            Consumer<EntityManager> ours = this::opened;
            factory.setEntityManagerInitializer(own == null ? ours : ours.andThen(own));
        } else if (bean instanceof EntityManagerFactory factory) {
            beans.add(factory);
        }
        return bean;
    }

    private void opened(EntityManager manager) {
        SessionImplementor session = usage.get().isPossible() ? sessionOf(manager) : null;
        if (session != null) {
            listenedTo.computeIfAbsent(session.getFactory(), factory -> {
                factory.getEventEngine()
                        .getListenerRegistry()
                        .getEventListenerGroup(EventType.POST_LOAD)
                        .appendListener(this::loaded);
                return true;
            });
            watch(session).sawOpening();
        }
    }

    /** Hibernate cannot remove a listener, and a session may have opened before start-up found Stampede unused. */
    private void loaded(PostLoadEvent event) {
        if (usage.get().isPossible()) {
            ReadOnlyState.remember(event, copier.get());
        }
    }

    SessionWatch watch(SessionImplementor session) {
        SessionWatch watch = watches.get(session);
        if (watch == null) {
            watch = new SessionWatch(time.get());
            session.addEventListeners(watch);
            watches.put(session, watch);
        }
        return watch;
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
            SessionImplementor session =
                    resource instanceof EntityManagerHolder holder ? sessionOf(holder.getEntityManager()) : null;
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

    private static @Nullable SessionImplementor sessionOf(@Nullable EntityManager manager) {
        return manager != null && manager.isOpen() && manager.getDelegate() instanceof SessionImplementor session
                ? session
                : null;
    }

    private static @Nullable SessionFactoryImplementor factoryOf(EntityManagerFactory bean) {
        try {
            return bean.unwrap(SessionFactoryImplementor.class);
        } catch (PersistenceException anotherProvider) {
            return null;
        }
    }
}
