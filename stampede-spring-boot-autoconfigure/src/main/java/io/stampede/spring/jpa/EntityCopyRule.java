package io.stampede.spring.jpa;

import io.stampede.objects.copy.CopyRule;
import io.stampede.objects.copy.ValueCopier;
import io.stampede.objects.model.LazyObjects;
import java.lang.reflect.Field;
import java.util.List;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.hibernate.Hibernate;
import org.hibernate.bytecode.enhance.spi.interceptor.LazyAttributeLoadingInterceptor;
import org.hibernate.collection.spi.AbstractPersistentCollection;
import org.hibernate.collection.spi.PersistentCollection;
import org.hibernate.engine.spi.PersistentAttributeInterceptable;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.hibernate.engine.spi.SharedSessionContractImplementor;
import org.hibernate.proxy.HibernateProxy;
import org.hibernate.proxy.LazyInitializer;
import org.jspecify.annotations.Nullable;

/**
 * Copies entities without their session. A relation that is fetched is copied as plain objects. For one that is not, the
 * cache keeps only what is needed to fetch it, and each copy gets a lazy relation of its own.
 */
public final class EntityCopyRule implements CopyRule {

    private final Sessions sessions;
    private final Fetcher fetcher;
    private final EntityClasses entityClasses;

    public EntityCopyRule(Sessions sessions, Supplier<ValueCopier> copier) {
        this.sessions = sessions;
        fetcher = new Fetcher(sessions, copier);
        entityClasses = new EntityClasses(sessions);
    }

    @Override
    public boolean concerns(Class<?> type) {
        return forbidsSharing(type)
                || PersistentAttributeInterceptable.class.isAssignableFrom(type)
                || fetcher.isCopying();
    }

    @Override
    public @Nullable Function<@Nullable Object, Object> replacement(Object object) {
        Object holder = fetcher.holderInPlaceOf(object);
        if (holder != null) {
            return owner -> holder;
        }
        if (object instanceof HibernateProxy proxy) {
            LazyInitializer lazy = proxy.getHibernateLazyInitializer();
            return lazy.isUninitialized() ? reference(lazy) : null;
        }
        return object instanceof PersistentCollection<?> collection && !collection.wasInitialized()
                ? collection(collection)
                : null;
    }

    private @Nullable Function<@Nullable Object, Object> reference(LazyInitializer lazy) {
        String name = lazy.getEntityName();
        RelationSource source = sourceOf(
                lazy.getSession(), factory -> factory.getMappingMetamodel().findEntityDescriptor(name) != null);
        return source == null ? null : new LazyReference(fetcher, source, name, lazy.getInternalIdentifier())::create;
    }

    private @Nullable Function<@Nullable Object, Object> collection(PersistentCollection<?> collection) {
        LazyCollection original = LazyCollection.behind(collection);
        if (original != null) {
            return original::create;
        }
        String role = collection.getRole();
        RelationSource source = role == null
                ? null
                : sourceOf(
                        collection instanceof AbstractPersistentCollection<?> own ? own.getSession() : null,
                        factory -> factory.getMappingMetamodel().findCollectionDescriptor(role) != null);
        return source == null ? null : new LazyCollection(fetcher, source, collection)::create;
    }

    private @Nullable RelationSource sourceOf(
            @Nullable SharedSessionContractImplementor session, Predicate<SessionFactoryImplementor> maps) {
        if (session != null) {
            return new RelationSource(session.getFactory(), /* certain= */ true);
        }
        List<SessionFactoryImplementor> candidates =
                sessions.factories().stream().filter(maps).toList();
        return candidates.isEmpty()
                ? null
                : new RelationSource(candidates.get(0), /* certain= */ candidates.size() == 1);
    }

    @Override
    public Object unwrap(Object object) {
        if (object instanceof HibernateProxy proxy
                && !proxy.getHibernateLazyInitializer().isUninitialized()) {
            return proxy.getHibernateLazyInitializer().getImplementation();
        }
        return object instanceof PersistentCollection<?> collection && collection.wasInitialized()
                ? LazyCollection.elementsOf(collection)
                : object;
    }

    /** With bytecode enhancement an unfetched attribute is simply null, and a copy could never fetch it. */
    @Override
    public @Nullable String refusal(Object object) {
        if (!(object instanceof PersistentAttributeInterceptable enhanced)) {
            return null;
        }
        boolean incomplete = !Hibernate.isInitialized(enhanced)
                || (enhanced.$$_hibernate_getInterceptor() instanceof LazyAttributeLoadingInterceptor lazy
                        && lazy.hasAnyUninitializedAttributes());
        return incomplete
                ? "It holds a bytecode-enhanced " + object.getClass().getName() + " that is not fully fetched."
                : null;
    }

    /** An entity belongs to the session that read it, and only one thread may use a session. */
    @Override
    public boolean forbidsSharing(Class<?> type) {
        return entityClasses.contains(type);
    }

    /** Bytecode enhancement adds these fields to tie an entity to its session. */
    @Override
    public boolean skips(Field field) {
        return LazyObjects.isBookkeeping(field);
    }
}
