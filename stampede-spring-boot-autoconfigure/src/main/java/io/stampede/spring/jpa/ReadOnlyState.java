package io.stampede.spring.jpa;

import io.stampede.objects.copy.CopyOnRead;
import io.stampede.objects.copy.Snapshot;
import io.stampede.objects.copy.ValueCopier;
import io.stampede.objects.model.Sharing;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.hibernate.engine.spi.EntityEntry;
import org.hibernate.engine.spi.EntityEntryExtraState;
import org.hibernate.engine.spi.SessionImplementor;
import org.hibernate.event.spi.PostLoadEvent;
import org.hibernate.persister.entity.EntityPersister;
import org.hibernate.type.BasicType;
import org.hibernate.type.CompositeType;
import org.hibernate.type.Type;
import org.jspecify.annotations.Nullable;

/**
 * What a read-only entity held when it was read. Hibernate keeps no such record, because it will never write the entity.
 * But the application can still change the entity, and a later load in the same session would get the changed one. The
 * record hangs on the session's entry for the entity, so it is dropped when the entity is detached.
 */
final class ReadOnlyState implements EntityEntryExtraState {

    /** What an embedded object held. Hibernate's own copy of one would run the converters of its attributes. */
    static final class EmbeddedState {
        final Class<?> type;
        final @Nullable Object[] values;

        EmbeddedState(Class<?> type, @Nullable Object[] values) {
            this.type = type;
            this.values = values;
        }
    }

    /** Stands for a value that could not be copied, and so may have changed. */
    static final Object UNKNOWN = new Object();

    /** Null if the entity's values could not be read. */
    private @Nullable Object @Nullable [] values;

    /** Hibernate chains the extra states of an entry. */
    private @Nullable EntityEntryExtraState next;

    private ReadOnlyState(@Nullable Object @Nullable [] values) {
        this.values = values;
    }

    static void remember(PostLoadEvent event, ValueCopier copier) {
        EntityEntry entry = event.getSession().getPersistenceContextInternal().getEntry(event.getEntity());
        if (entry == null || entry.getLoadedState() != null) {
            return;
        }
        @Nullable Object[] values;
        try {
            EntityPersister persister = entry.getPersister();
            values = copy(
                    persister.getPropertyTypes(), persister.getValues(event.getEntity()), event.getSession(), copier);
        } catch (RuntimeException e) {
            // Getters and custom types are the application's code, which the query by itself would not have run.
            values = null;
        }
        ReadOnlyState earlier = entry.getExtraState(ReadOnlyState.class);
        if (earlier == null) {
            entry.addExtraState(new ReadOnlyState(values));
        } else {
            earlier.values = values;
        }
    }

    private static @Nullable Object[] copy(
            Type[] types, @Nullable Object[] values, SessionImplementor session, ValueCopier copier) {
        @Nullable Object[] copies = new Object[types.length];
        for (int i = 0; i < types.length; i++) {
            copies[i] = copy(types[i], values[i], session, copier);
        }
        return copies;
    }

    private static @Nullable Object copy(
            Type type, @Nullable Object value, SessionImplementor session, ValueCopier copier) {
        if (value == null || !UnsavedChanges.isValue(value) || type.isAssociationType()) {
            return value;
        }
        if (type instanceof CompositeType embedded) {
            return new EmbeddedState(
                    value.getClass(),
                    copy(embedded.getSubtypes(), embedded.getPropertyValues(value, session), session, copier));
        }
        // Hibernate would copy it by converting it to its column and back. A converter may be slow, or work only one
        // way.
        if (type.isMutable() && type instanceof BasicType<?> basic && basic.getValueConverter() != null) {
            return equalCopy(value, copier);
        }
        return type.deepCopy(value, session.getFactory());
    }

    /** Most converted values are collections of strings or enums, which a constructor copies far faster than the copier. */
    private static @Nullable Object equalCopy(Object value, ValueCopier copier) {
        if (value.getClass().getPackageName().equals("java.util")) {
            if (value instanceof List<?> list && arePlain(list)) {
                return new ArrayList<>(list);
            }
            if (value instanceof Set<?> set && arePlain(set)) {
                return new HashSet<>(set);
            }
            if (value instanceof Map<?, ?> map && arePlain(map.keySet()) && arePlain(map.values())) {
                return new HashMap<>(map);
            }
        }
        Snapshot snapshot = copier.snapshot(value);
        return snapshot.refusal() == null ? CopyOnRead.open(snapshot.content()) : UNKNOWN;
    }

    private static boolean arePlain(Collection<?> values) {
        for (Object value : values) {
            if (value != null && !Sharing.isPlainValue(value.getClass())) {
                return false;
            }
        }
        return true;
    }

    /** The entity's values as they were last read or written, or null if nobody has kept them. */
    static @Nullable Object @Nullable [] savedValues(EntityEntry entry) {
        if (entry.getLoadedState() != null) {
            return entry.getLoadedState();
        }
        ReadOnlyState state = entry.getExtraState(ReadOnlyState.class);
        return state == null ? null : state.values;
    }

    @Override
    public void addExtraState(EntityEntryExtraState state) {
        if (next == null) {
            next = state;
        } else {
            next.addExtraState(state);
        }
    }

    @Override
    public <T extends EntityEntryExtraState> @Nullable T getExtraState(Class<T> type) {
        if (next == null) {
            return null;
        }
        return type.isInstance(next) ? type.cast(next) : next.getExtraState(type);
    }
}
