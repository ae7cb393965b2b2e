package io.stampede.spring.jpa;

import io.stampede.objects.copy.CopyOnRead;
import io.stampede.objects.copy.Snapshot;
import io.stampede.objects.copy.ValueCopier;
import io.stampede.objects.model.Infrastructure;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import org.hibernate.engine.spi.EntityKey;
import org.hibernate.engine.spi.PersistenceContext;
import org.hibernate.engine.spi.SessionImplementor;
import org.hibernate.persister.entity.EntityPersister;
import org.jspecify.annotations.Nullable;

/**
 * Copies what the lazy relation of a hit fetches. A hit is then detached all the way down, so no change to it is written
 * unless the application saves it.
 *
 * <p>The <em>holders</em> of a relation are the copies through which the caller reached it. Where fetched objects refer
 * back to one of those, as an order's lines do to the order, they are given that very copy. With a second copy of the
 * order, Hibernate could refuse to merge the hit.
 */
final class Fetcher implements Infrastructure {

    /** @param holderByManaged each holder, under the session's own object for the same row */
    private record Fetch(List<Object> holders, IdentityHashMap<Object, Object> holderByManaged) {}

    private final Sessions sessions;
    private final Supplier<ValueCopier> copier;

    @SuppressWarnings("ThreadLocalUsage") // one for each application, and null except while a fetch is copied
    private final ThreadLocal<@Nullable Fetch> copying = new ThreadLocal<>();

    Fetcher(Sessions sessions, Supplier<ValueCopier> copier) {
        this.sessions = sessions;
        this.copier = copier;
    }

    /** The session in which a relation that is handed out now will be fetched. */
    @Nullable
    SessionImplementor session(RelationSource source) {
        return source.certain() ? sessions.current(source.factory()) : null;
    }

    SessionWatch watch(SessionImplementor session) {
        return sessions.watch(session);
    }

    /** The holders of a relation that is being made for this owner. */
    List<Object> holders(@Nullable Object owner) {
        Fetch fetch = copying.get();
        List<Object> holders = fetch == null ? new ArrayList<>(1) : new ArrayList<>(fetch.holders());
        if (owner != null) {
            holders.add(owner);
        }
        return holders;
    }

    boolean isCopying() {
        return copying.get() != null;
    }

    @Nullable
    Object holderInPlaceOf(Object object) {
        Fetch fetch = copying.get();
        return fetch == null ? null : fetch.holderByManaged().get(object);
    }

    Object copy(Object fetched, List<Object> holders, SessionImplementor session) {
        PersistenceContext context = session.getPersistenceContextInternal();
        IdentityHashMap<Object, Object> holderByManaged = new IdentityHashMap<>();
        for (Object holder : holders) {
            EntityPersister persister =
                    session.getFactory().getMappingMetamodel().findEntityDescriptor(holder.getClass());
            Object id = persister == null ? null : persister.getIdentifier(holder, session);
            if (id != null) {
                EntityKey key = session.generateEntityKey(id, persister);
                holderByManaged.put(context.getEntity(key), holder);
                holderByManaged.put(context.getProxy(key), holder);
            }
        }
        return during(
                new Fetch(holders, holderByManaged), () -> snapshot(fetched).get());
    }

    /** Makes copies of an id, which may be a mutable object. They refer to no holder, because the cache keeps them. */
    Supplier<Object> copies(Object id) {
        return during(null, () -> snapshot(id));
    }

    private <T> T during(@Nullable Fetch fetch, Supplier<T> action) {
        Fetch outer = copying.get();
        copying.set(fetch);
        try {
            return action.get();
        } finally {
            copying.set(outer);
        }
    }

    /** Makes copies of the value as it is now. It gives the value itself if that cannot be copied. */
    private Supplier<Object> snapshot(Object value) {
        Snapshot snapshot = copier.get().snapshot(value);
        Object content = snapshot.refusal() == null ? snapshot.content() : value;
        return () -> Objects.requireNonNull(CopyOnRead.open(content));
    }
}
