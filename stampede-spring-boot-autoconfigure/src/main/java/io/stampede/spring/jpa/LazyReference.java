package io.stampede.spring.jpa;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.function.Supplier;
import org.hibernate.engine.spi.SessionImplementor;
import org.hibernate.engine.spi.SharedSessionContractImplementor;
import org.hibernate.persister.entity.EntityPersister;
import org.hibernate.proxy.HibernateProxy;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;

/**
 * What the cache keeps of an unfetched proxy, such as a lazy {@code @ManyToOne}. Each hit gets a real Hibernate proxy.
 * That fetches through the caller's session but is not managed by it, and what it fetches is copied.
 */
final class LazyReference {

    private final Fetcher fetcher;
    private final RelationSource source;
    private final EntityPersister persister;
    private final Supplier<Object> id;

    LazyReference(Fetcher fetcher, RelationSource source, String entityName, Object id) {
        this.fetcher = fetcher;
        this.source = source;
        this.id = fetcher.copies(id);
        persister = source.factory().getMappingMetamodel().getEntityDescriptor(entityName);
    }

    Object create(@Nullable Object owner) {
        SessionImplementor session = fetcher.session(source);
        if (session == null) {
            return detached();
        }
        Object proxy = persister.createProxy(id.get(), copying(session, fetcher.holders(owner)));
        fetcher.watch(session).detachAtEnd(((HibernateProxy) proxy).getHibernateLazyInitializer());
        return proxy;
    }

    private Object detached() {
        if (!source.fetchesWithoutSession()) {
            return persister.createProxy(id.get(), null);
        }
        // A proxy learns that it may open a session for itself only when it leaves one.
        try (SessionImplementor temporary = source.openSession()) {
            Object proxy = persister.createProxy(id.get(), temporary);
            ((HibernateProxy) proxy).getHibernateLazyInitializer().unsetSession();
            return proxy;
        }
    }

    /** A view of the session whose {@code immediateLoad}, which is how a proxy fetches its entity, returns a copy. */
    private SharedSessionContractImplementor copying(SessionImplementor session, List<Object> holders) {
        InvocationHandler handler = (view, method, arguments) -> {
            Object result = AopUtils.invokeJoinpointUsingReflection(session, method, arguments);
            return result != null && method.getName().equals("immediateLoad")
                    ? fetcher.copy(result, holders, session)
                    : result;
        };
        return (SharedSessionContractImplementor) Proxy.newProxyInstance(
                SessionImplementor.class.getClassLoader(), new Class<?>[] {SessionImplementor.class}, handler);
    }
}
