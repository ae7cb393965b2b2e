package io.stampede.objects.codec;

import io.stampede.objects.model.ClassInfo;
import io.stampede.objects.model.Instantiator;
import io.stampede.objects.model.Parts;
import io.stampede.objects.model.Sharing;
import java.lang.invoke.MethodHandle;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Stores a record by its components. Only its constructor can create a record, so it runs on every read. */
final class RecordCodec extends TypeCodec {

    private final Class<?> type;
    private final List<StoredField> storedFields;
    private final MethodHandle constructor;

    RecordCodec(Class<?> type) {
        super(Numbering.BUILT);
        this.type = type;
        this.storedFields = StoredField.allOf(type);
        this.constructor = Instantiator.constructor(type, ClassInfo.of(type).fields());
    }

    List<StoredField> storedFields() {
        return storedFields;
    }

    @Override
    void write(GraphWriter out, Object value) {
        for (StoredField stored : storedFields) {
            stored.write(out, value);
        }
    }

    @Override
    Object read(GraphReader in) {
        in.limits().spendOnObject(storedFields.size());
        @Nullable Object[] components = new Object[storedFields.size()];
        for (int i = 0; i < components.length; i++) {
            components[i] = storedFields.get(i).read(in);
        }
        Object record;
        try {
            record = (Object) constructor.invokeExact(components);
        } catch (Throwable e) {
            throw new UnsupportedValueException(
                    "the constructor of " + type.getName() + " rejects the stored components", e);
        }

        if (in.isVerifying()) {
            in.checkAtEnd(() -> requireKept(record, components));
        }
        return record;
    }

    /** A constructor may copy what it is given, but one that changes it would make a hit differ from the miss. */
    private void requireKept(Object record, @Nullable Object[] components) {
        for (int i = 0; i < components.length; i++) {
            StoredField stored = storedFields.get(i);
            if (!looksKept(components[i], stored.get(record))) {
                throw new UnsupportedValueException("the record's constructor changes this component each time it runs")
                        .at(stored.field());
            }
        }
    }

    @SuppressWarnings("ReferenceEquality") // the same object needs no equals, which might not end in a cycle
    private static boolean looksKept(@Nullable Object given, @Nullable Object kept) {
        if (given == kept || given == null || kept == null) {
            return given == kept;
        }
        if (Sharing.isPlainValue(given.getClass())) {
            return given.equals(kept);
        }
        if (given instanceof Collection<?> || given instanceof Map<?, ?>) {
            return Parts.keysOf(given).size() == Parts.keysOf(kept).size() && Parts.findsItsKeys(kept);
        }
        // A copy of a mutable object need not equal it, so only values can be compared.
        return TypeCodecs.of(given.getClass()) instanceof ObjectCodec
                || given.getClass().isArray()
                || GraphWriter.sharedAmong(List.of(given)).isEmpty()
                || given.equals(kept);
    }
}
