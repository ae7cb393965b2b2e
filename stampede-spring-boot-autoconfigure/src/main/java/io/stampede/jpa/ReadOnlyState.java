package io.stampede.jpa;

import org.hibernate.engine.spi.EntityEntry;
import org.hibernate.engine.spi.EntityEntryExtraState;
import org.hibernate.event.spi.PostLoadEvent;
import org.hibernate.type.Type;
import org.jspecify.annotations.Nullable;

/**
 * What a read-only entity held when it was read. Hibernate keeps no such record, because it will never write the entity.
 * But the application can still change the entity, and a later load in the same session would get the changed one. The
 * record hangs on the session's entry for the entity, so it is dropped when the entity is detached.
 */
final class ReadOnlyState implements EntityEntryExtraState {

    private @Nullable Object[] values;

    /** Hibernate chains the extra states of an entry. */
    private @Nullable EntityEntryExtraState next;

    private ReadOnlyState(@Nullable Object[] values) {
        this.values = values;
    }

    static void remember(PostLoadEvent event) {
        EntityEntry entry = event.getSession().getPersistenceContextInternal().getEntry(event.getEntity());
        if (entry == null || entry.getLoadedState() != null) {
            return;
        }
        @Nullable Object[] values = entry.getPersister().getValues(event.getEntity());
        Type[] types = entry.getPersister().getPropertyTypes();
        for (int i = 0; i < values.length; i++) {
            if (UnsavedChanges.isValue(values[i])) {
                values[i] = types[i].deepCopy(values[i], entry.getPersister().getFactory());
            }
        }
        ReadOnlyState earlier = entry.getExtraState(ReadOnlyState.class);
        if (earlier == null) {
            entry.addExtraState(new ReadOnlyState(values));
        } else {
            earlier.values = values;
        }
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
