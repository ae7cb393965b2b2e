package io.stampede.spring.jpa;

import java.io.Serializable;
import java.lang.ref.WeakReference;
import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Supplier;
import org.hibernate.LazyInitializationException;
import org.hibernate.collection.spi.CollectionSemantics;
import org.hibernate.collection.spi.PersistentCollection;
import org.hibernate.engine.spi.SessionImplementor;
import org.hibernate.engine.spi.SharedSessionContractImplementor;
import org.hibernate.persister.collection.CollectionPersister;
import org.hibernate.persister.entity.EntityPersister;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.BeanUtils;
import org.springframework.util.ClassUtils;

/**
 * What the cache keeps of an unfetched collection, such as a lazy {@code @OneToMany}.
 *
 * <p>A hit's collection cannot simply be attached to the caller's session. The session does not manage the hit, so its
 * next flush would find a collection without an owner, and delete the rows. Each hit therefore gets a JDK proxy around a
 * detached Hibernate collection. When that needs its elements, the proxy has the session fetch the real owner's
 * collection, and takes copies.
 */
final class LazyCollection {

    private final Fetcher fetcher;
    private final RelationSource source;
    private final CollectionPersister persister;
    private final Class<?> type;
    private final @Nullable Constructor<?> constructor;
    private final Class<?>[] interfaces;
    private final Supplier<Object> key;
    private final Supplier<Object> ownerId;

    LazyCollection(Fetcher fetcher, RelationSource source, PersistentCollection<?> original) {
        this.fetcher = fetcher;
        this.source = source;
        persister = source.factory().getMappingMetamodel().getCollectionDescriptor(original.getRole());
        type = original.getClass();
        constructor = ClassUtils.getConstructorIfAvailable(type);
        interfaces = ClassUtils.getAllInterfacesForClass(type);
        key = fetcher.copies(Objects.requireNonNull(original.getKey()));
        // The rows of a collection may refer to another column of their owner than its id.
        ownerId = original.getOwner() == null
                ? key
                : fetcher.copies(persister
                        .getOwnerEntityPersister()
                        .getIdentifier(original.getOwner(), (SharedSessionContractImplementor) null));
    }

    /** What made this collection, if it belongs to a hit. One cached method may return what another has returned. */
    static @Nullable LazyCollection behind(Object collection) {
        return Proxy.isProxyClass(collection.getClass())
                        && Proxy.getInvocationHandler(collection) instanceof Handler handler
                ? handler.origin
                : null;
    }

    /** A plain collection or map with the same elements. This fetches them if they are not fetched yet. */
    static Object elementsOf(Object collection) {
        if (collection instanceof Map<?, ?> map) {
            return map instanceof SortedMap<?, ?> sorted ? new TreeMap<>(sorted) : new LinkedHashMap<>(map);
        }
        if (collection instanceof Set<?> set) {
            return set instanceof SortedSet<?> sorted ? new TreeSet<>(sorted) : new LinkedHashSet<>(set);
        }
        return new ArrayList<>((Collection<?>) collection);
    }

    Object create(@Nullable Object owner) {
        Handler handler =
                new Handler(this, describe(unfetched(), owner), fetcher.session(source), fetcher.holders(owner));
        return Proxy.newProxyInstance(type.getClassLoader(), interfaces, handler);
    }

    /** Hibernate's own collections can be made without a session. One of a custom type may need a session for that. */
    private PersistentCollection<?> unfetched() {
        if (constructor != null) {
            return (PersistentCollection<?>) BeanUtils.instantiateClass(constructor);
        }
        try (SessionImplementor temporary = source.openSession()) {
            PersistentCollection<?> unfetched = semantics().instantiateWrapper(key.get(), persister, temporary);
            unfetched.unsetSession(temporary);
            return unfetched;
        }
    }

    private PersistentCollection<?> fetch(SessionImplementor session, List<Object> holders, @Nullable Object owner) {
        EntityPersister owners = persister.getOwnerEntityPersister();
        Object managedOwner = session.immediateLoad(owners.getEntityName(), ownerId.get());
        String path = persister.getRole().substring(owners.getEntityName().length() + 1);
        Object managed = managedOwner == null ? null : owners.getPropertyValue(managedOwner, path);
        Object elements = managed == null
                ? semantics().instantiateRaw(0, persister)
                : fetcher.copy(elementsOf(managed), holders, session);
        if (!session.isTransactionInProgress()) {
            // As after Hibernate's own lazy loads, this returns the connection if the session is set up to do so.
            session.getJdbcCoordinator().afterTransaction();
        }
        PersistentCollection<?> fetched = semantics().wrap(elements, persister, session);
        fetched.unsetSession(session);
        return describe(fetched, owner);
    }

    private PersistentCollection<?> describe(PersistentCollection<?> collection, @Nullable Object owner) {
        collection.setSnapshot(key.get(), persister.getRole(), null);
        collection.setOwner(owner);
        return collection;
    }

    @SuppressWarnings("unchecked") // it is given only collections of the kind that it makes
    private CollectionSemantics<Object, ?> semantics() {
        return (CollectionSemantics<Object, ?>) persister.getCollectionSemantics();
    }

    /** One hit's collection. After Java serialization, as in an HTTP session, it is simply detached. */
    @SuppressWarnings("serial") // Hibernate's collections are serializable
    private static final class Handler implements InvocationHandler, Serializable {

        private final transient @Nullable LazyCollection origin;
        private final transient WeakReference<@Nullable SessionImplementor> session;
        private final transient List<Object> holders;
        private PersistentCollection<?> target;

        Handler(
                LazyCollection origin,
                PersistentCollection<?> target,
                @Nullable SessionImplementor session,
                List<Object> holders) {
            this.origin = origin;
            this.target = target;
            this.session = new WeakReference<>(session);
            this.holders = holders;
        }

        /** The detached collection throws from just those methods in which an attached one would fetch. */
        @Override
        public @Nullable Object invoke(Object proxy, Method method, @Nullable Object[] arguments) throws Throwable {
            if (method.getName().equals("equals") && arguments[0] == proxy) {
                return true;
            }
            // A stream reads its collection only later, so it has to be a stream of the proxy.
            if (method.getDeclaringClass().getName().startsWith("java.")
                    && ClassUtils.getMostSpecificMethod(method, target.getClass())
                            .isDefault()) {
                return InvocationHandler.invokeDefault(proxy, method, arguments);
            }
            try {
                return call(proxy, method, arguments);
            } catch (LazyInitializationException e) {
                if (origin == null || target.wasInitialized()) {
                    throw e;
                }
                SessionImplementor callers = session.get();
                if (callers != null && callers.isOpen()) {
                    target = origin.fetch(callers, holders, target.getOwner());
                } else if (origin.source.fetchesWithoutSession()) {
                    try (SessionImplementor temporary = origin.source.openSession()) {
                        target = origin.fetch(temporary, holders, target.getOwner());
                    }
                } else {
                    throw e;
                }
                return call(proxy, method, arguments);
            }
        }

        /** {@code Hibernate.size}, {@code contains} and {@code get} call methods that would always need a session. */
        private @Nullable Object call(Object proxy, Method method, @Nullable Object[] arguments) throws Throwable {
            Object result = switch (method.getName()) {
                case "getSize" -> target instanceof Map<?, ?> map ? map.size() : ((Collection<?>) target).size();
                case "elementExists" ->
                    (target instanceof Map<?, ?> map ? map.values() : (Collection<?>) target).contains(arguments[0]);
                case "elementByIndex" ->
                    target instanceof Map<?, ?> map
                            ? map.get(arguments[0])
                            : ((List<?>) target).get((Integer) Objects.requireNonNull(arguments[0]));
                default -> AopUtils.invokeJoinpointUsingReflection(target, method, arguments);
            };
            return result == target ? proxy : result;
        }
    }
}
