package io.stampede.redis.codec;

import java.lang.reflect.Constructor;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/** A record, by its components. Only its constructor can make one, so that runs again on every read. */
final class RecordForm implements NamedForm {

    private final Class<?> type;
    private final List<Slot> slots;
    private final Constructor<?> constructor;

    RecordForm(Class<?> type) {
        this.type = type;
        this.slots = Slot.allOf(type);
        try {
            this.constructor = ReflectionUtils.accessibleConstructor(
                    type, slots.stream().map(slot -> slot.field().getType()).toArray(Class<?>[]::new));
        } catch (NoSuchMethodException e) {
            throw new Refusal(type.getName() + " has no canonical constructor", e);
        }
    }

    @Override
    public Class<?> type() {
        return type;
    }

    List<Slot> slots() {
        return slots;
    }

    @Override
    public Identity identity() {
        return Identity.BUILT;
    }

    @Override
    public void write(GraphWriter out, Object value) {
        for (Slot slot : slots) {
            slot.write(out, value);
        }
    }

    @Override
    public Object read(GraphReader in) {
        in.allowance().spendOnObject(slots.size());
        @Nullable Object[] components = new Object[slots.size()];
        for (int i = 0; i < components.length; i++) {
            components[i] = slots.get(i).read(in);
        }
        Object record;
        try {
            record = constructor.newInstance(components);
        } catch (ReflectiveOperationException | IllegalArgumentException e) {
            throw new Refusal("the constructor of " + type.getName() + " rejects the stored components", e);
        }
        if (in.isRehearsal()) {
            in.checkAtEnd(() -> requireKept(record, components));
        }
        return record;
    }

    /** A constructor may copy what it is given, but one that changes it would make a hit differ from the miss. */
    private void requireKept(Object record, @Nullable Object[] components) {
        for (int i = 0; i < components.length; i++) {
            Slot slot = slots.get(i);
            if (!looksKept(components[i], slot.get(record))) {
                throw new Refusal("the record's constructor changes this component each time it runs").at(slot.field());
            }
        }
    }

    @SuppressWarnings("ReferenceEquality") // spares comparing what was not replaced, which may hold cycles
    private static boolean looksKept(@Nullable Object given, @Nullable Object kept) {
        if (given == kept || given == null || kept == null) {
            return given == kept;
        }
        if (given instanceof Collection<?> || given instanceof Map<?, ?>) {
            return Contents.size(given) == Contents.size(kept) && Contents.findsItsKeys(kept);
        }
        // A copy of a mutable object need not equal it, so only values can be compared.
        return !Immutables.isDeeplyImmutable(given)
                || Forms.of(given.getClass()) instanceof ObjectForm
                || given.equals(kept);
    }
}
