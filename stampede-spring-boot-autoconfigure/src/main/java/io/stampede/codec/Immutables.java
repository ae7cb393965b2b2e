package io.stampede.codec;

import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Tells which values every caller can share. */
public final class Immutables {

    private static final int MAX_DEPTH = 64;

    private static final Set<Class<?>> HOLDERS = Stream.of(
                    List.of(),
                    List.of(1),
                    Set.of(),
                    Set.of(1),
                    Map.of(),
                    Map.of(1, 1),
                    Map.entry(1, 1),
                    Optional.empty(),
                    Collections.emptyList(),
                    Collections.emptySet(),
                    Collections.emptyMap(),
                    Collections.singletonList(1),
                    Collections.singleton(1),
                    Collections.singletonMap(1, 1))
            .map(Object::getClass)
            .collect(Collectors.toUnmodifiableSet());

    private final Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>(4));

    private Immutables() {}

    /** True only if nobody can change the value or anything in it. False where that cannot be told. */
    public static boolean isDeeplyImmutable(@Nullable Object value) {
        try {
            return new Immutables().test(value, 0);
        } catch (UnsupportedValueException | LinkageError e) {
            return false; // its fields cannot be read
        }
    }

    private boolean test(@Nullable Object value, int depth) {
        if (value == null || value instanceof Enum<?>) {
            return true;
        }
        TypeCodec codec = TypeCodecs.of(value.getClass());
        if (codec instanceof ScalarCodec) {
            return codec.identity() == TypeCodec.Identity.NONE;
        }
        if (depth >= MAX_DEPTH) {
            return false;
        }
        // An object seen before has either passed, or is still being tested by a caller, which will give the answer.
        if (!seen.add(value)) {
            return true;
        }
        if (codec instanceof BuiltCodec holder && HOLDERS.contains(value.getClass())) {
            for (Object part : holder.splitter().partsOf(value)) {
                if (!test(part, depth + 1)) {
                    return false;
                }
            }
            return true;
        }
        if (codec instanceof RecordCodec record) {
            return test(value, record.storedFields(), depth);
        }
        return codec instanceof ObjectCodec object
                && object.isUnchangeable()
                && test(value, object.storedFields(), depth);
    }

    private boolean test(Object owner, List<StoredField> storedFields, int depth) {
        for (StoredField stored : storedFields) {
            if (!test(stored.get(owner), depth + 1)) {
                return false;
            }
        }
        return true;
    }
}
