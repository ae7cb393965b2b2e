package io.stampede.spring.jpa;

import io.stampede.spring.jpa.ReadOnlyState.EmbeddedState;
import java.util.Map;
import org.hibernate.bytecode.enhance.spi.LazyPropertyInitializer;
import org.hibernate.collection.spi.PersistentCollection;
import org.hibernate.engine.spi.CollectionEntry;
import org.hibernate.engine.spi.EntityEntry;
import org.hibernate.engine.spi.PersistenceContext;
import org.hibernate.engine.spi.SessionImplementor;
import org.hibernate.engine.spi.Status;
import org.hibernate.persister.collection.CollectionPersister;
import org.hibernate.property.access.internal.PropertyAccessStrategyBackRefImpl;
import org.hibernate.type.CompositeType;
import org.hibernate.type.Type;
import org.jspecify.annotations.Nullable;

/**
 * Compares a session's entities with what it last read or wrote. Where it cannot tell, it reports a change.
 *
 * <p>{@code Session.isDirty} does not serve. In Hibernate 6 it runs the first half of a flush, which cascades, may insert
 * rows and calls {@code @PreUpdate} methods. In every version it overlooks read-only entities, and it may query or throw
 * when an entity refers to one that the session does not hold.
 */
final class UnsavedChanges {

    private static final Object HIDDEN_FOREIGN_KEY = hiddenForeignKey();

    private UnsavedChanges() {}

    /** The marker is internal to Hibernate. Without it an entity with such a key may look changed, which is safe. */
    private static Object hiddenForeignKey() {
        try {
            return PropertyAccessStrategyBackRefImpl.UNKNOWN;
        } catch (LinkageError anotherVersionOfHibernate) {
            return new Object();
        }
    }

    static boolean existIn(SessionImplementor session) {
        PersistenceContext context = session.getPersistenceContextInternal();
        for (Map.Entry<Object, EntityEntry> each : context.reentrantSafeEntityEntries()) {
            if (isChanged(each.getKey(), each.getValue(), session)) {
                return true;
            }
        }
        Map<PersistentCollection<?>, CollectionEntry> collections = context.getCollectionEntries();
        return collections != null
                && collections.entrySet().stream().anyMatch(each -> isChanged(each.getKey(), each.getValue()));
    }

    /** False for the markers that Hibernate puts in place of an unfetched attribute or a hidden foreign key. */
    static boolean isValue(@Nullable Object value) {
        return value != LazyPropertyInitializer.UNFETCHED_PROPERTY && value != HIDDEN_FOREIGN_KEY;
    }

    private static boolean isChanged(Object entity, EntityEntry entry, SessionImplementor session) {
        Status status = entry.getStatus();
        if (status == Status.GONE || status == Status.LOADING) {
            return false;
        }
        if (status == Status.DELETED || status == Status.SAVING || !entry.isExistsInDatabase()) {
            return true;
        }
        @Nullable Object[] saved = ReadOnlyState.savedValues(entry);
        return saved == null
                || differ(
                        entry.getPersister().getPropertyTypes(),
                        saved,
                        entry.getPersister().getValues(entity),
                        session);
    }

    private static boolean differ(
            Type[] types, @Nullable Object[] saved, @Nullable Object[] current, SessionImplementor session) {
        for (int i = 0; i < types.length; i++) {
            if (differ(types[i], saved[i], current[i], session)) {
                return true;
            }
        }
        return false;
    }

    private static boolean differ(
            Type type, @Nullable Object saved, @Nullable Object current, SessionImplementor session) {
        if (saved == current || !isValue(current)) {
            return false;
        }
        if (!isValue(saved)) {
            // A collection that has been fetched since keeps track of its own changes.
            return !(current instanceof PersistentCollection<?>);
        }
        // A session has one object for each row, so relations are compared by identity, which fetches nothing.
        if (saved == null || saved == ReadOnlyState.UNKNOWN || current == null || type.isAssociationType()) {
            return true;
        }
        if (type instanceof CompositeType embedded) {
            EmbeddedState before = saved instanceof EmbeddedState parts
                    ? parts
                    : new EmbeddedState(saved.getClass(), embedded.getPropertyValues(saved, session));
            return before.type != current.getClass()
                    || differ(
                            embedded.getSubtypes(),
                            before.values,
                            embedded.getPropertyValues(current, session),
                            session);
        }
        return !type.isEqual(saved, current);
    }

    /** A collection notices its own changes, but not those inside an element or made through the list that it wraps. */
    private static boolean isChanged(PersistentCollection<?> collection, CollectionEntry entry) {
        CollectionPersister persister = entry.getLoadedPersister();
        return collection.isDirty()
                || (collection.wasInitialized()
                        && persister != null
                        && entry.getSnapshot() != null
                        && (collection.isDirectlyAccessible() || !(persister.isOneToMany() || persister.isManyToMany()))
                        && !collection.equalsSnapshot(persister));
    }
}
