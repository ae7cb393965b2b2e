package io.stampede.objects.codec;

import io.stampede.objects.model.AccessRefusedException;
import io.stampede.objects.model.JdkContainer;
import io.stampede.objects.model.Parts;
import java.util.Arrays;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Tells which values cannot change, so that only an equal value is a true copy of one. */
final class Immutables {

    private static final int MAX_DEPTH = 64;

    private final Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>(4));

    private Immutables() {}

    /** True only if nobody can change the value or anything in it. False where that cannot be told. */
    static boolean isDeeplyImmutable(@Nullable Object value) {
        try {
            return new Immutables().test(value, 0);
        } catch (UnsupportedValueException | AccessRefusedException | LinkageError e) {
            return false; // its fields cannot be read
        }
    }

    private boolean test(@Nullable Object value, int depth) {
        if (value == null || value instanceof Enum<?>) {
            return true;
        }
        TypeCodec codec = TypeCodecs.of(value.getClass());
        if (codec instanceof ScalarCodec) {
            return codec.numbering() == TypeCodec.Numbering.NONE;
        }
        if (depth >= MAX_DEPTH) {
            return false;
        }
        // An object seen before has either passed, or is still being tested by a caller, which will give the answer.
        if (!seen.add(value)) {
            return true;
        }
        if (codec instanceof BuiltCodec built) {
            return built.container().style() == JdkContainer.Style.UNCHANGEABLE
                    && Arrays.stream(Parts.of(value)).allMatch(part -> test(part, depth + 1));
        }
        List<StoredField> fields = codec instanceof RecordCodec record
                ? record.storedFields()
                : codec instanceof ObjectCodec object && object.isUnchangeable() ? object.storedFields() : null;
        return fields != null && fields.stream().allMatch(stored -> test(stored.get(value), depth + 1));
    }
}
