package io.stampede.objects.codec;

import io.stampede.objects.codec.TypeCodec.Numbering;
import io.stampede.objects.copy.ValueCopier;
import io.stampede.objects.model.Constants;
import io.stampede.objects.model.LazyObjects;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Writes one value: a tag for each object, then what its {@link TypeCodec} says.
 *
 * <p>Objects are numbered in the order in which they are written, and a second occurrence of one is written as its
 * number. Shared and cyclic references therefore come back as they were.
 */
final class GraphWriter {

    static final int MAX_DEPTH = 400;

    private static final ValueCopier COPIER = new ValueCopier();

    private final ByteWriter bytes = new ByteWriter();
    private final ClassTable classes;
    private final Predicate<Object> isBean;
    private final IdentityHashMap<Object, Integer> ids = new IdentityHashMap<>(8);
    private final IdentityHashMap<Object, Field> constants = new IdentityHashMap<>(0);
    private int nextId;
    private int depth;

    GraphWriter(ClassTable classes, Predicate<Object> isBean) {
        this.isBean = isBean;
        this.classes = classes;
    }

    /** The value, or the entity behind a proxy. Refuses a proxy or collection that is not fetched. */
    static Object fetched(Object value) {
        Object content = LazyObjects.unwrap(value);
        if (content instanceof LazyObjects.Unfetched lazy) {
            throw unfetched(lazy.entity() == null ? "collection (" + lazy.name() + ")" : "reference to " + lazy.name());
        }
        return content;
    }

    static UnsupportedValueException unfetched(String what) {
        return new UnsupportedValueException(
                "a lazy " + what + " is not fetched. Fetch it in the method, or return a DTO");
    }

    static UnsupportedValueException unequalCopy(Field constant) {
        return new UnsupportedValueException(
                "a copy of the constant " + constant.getDeclaringClass().getName() + "." + constant.getName()
                        + " would not equal it. Make its class an enum, or give it an equals method");
    }

    /**
     * Reading makes a new object, so a constant can be stored only if its {@code equals} accepts that one.
     *
     * @param copies the objects that were read back, by their numbers
     */
    void requireEqualConstants(IntFunction<Object> copies) {
        constants.forEach((constant, holder) -> {
            if (!ClassRules.isKnownValue(constant.getClass())
                    && !constant.equals(copies.apply(Objects.requireNonNull(ids.get(constant))))) {
                throw unequalCopy(holder);
            }
        });
    }

    /**
     * A map must find its original keys after reading, since one may be a constant. So must a set its immutable members,
     * which the callers in one process can share. Its mutable members would be copied there too.
     *
     * @param copies the objects that were read back, by their numbers
     */
    void requireSameKeys(IntFunction<Object> copies) {
        IdentityHashMap<Object, Object> originals = new IdentityHashMap<>(0);
        Function<Object, @Nullable Object> originalOf = key -> {
            if (originals.isEmpty()) {
                ids.forEach((original, id) -> originals.put(copies.apply(id), original));
            }
            return originals.get(key);
        };
        List<Object> lostKeys = new ArrayList<>();
        List<Object> lostMembers = new ArrayList<>();
        for (int id = 0; id < nextId; id++) {
            Object copy = copies.apply(id);
            if (copy instanceof Map<?, ?> || copy instanceof Set<?>) {
                (copy instanceof Map<?, ?> ? lostKeys : lostMembers).addAll(Constants.lostKeys(copy, originalOf));
            }
        }
        List<Object> lost = lostKeys.isEmpty() ? sharedAmong(lostMembers) : lostKeys;
        if (!lost.isEmpty()) {
            throw new UnsupportedValueException("a map or set finds a "
                    + lost.get(0).getClass().getName() + " only by its identity. Give that class an equals method");
        }
    }

    /** Those of the objects that the callers in one process would share, so that only an equal one is a true copy. */
    static List<Object> sharedAmong(List<Object> objects) {
        return COPIER.sharedAmong(objects);
    }

    static UnsupportedValueException tooDeep() {
        return new UnsupportedValueException("it nests more than " + MAX_DEPTH + " levels deep");
    }

    ByteWriter bytes() {
        return bytes;
    }

    void write(@Nullable Object given) {
        if (given == null) {
            bytes.writeVarInt(BuiltIns.NULL);
            return;
        }
        Object value = fetched(given);
        int tag = BuiltIns.tagOf(value);
        TypeCodec codec = tag == BuiltIns.NO_TAG ? TypeCodecs.of(value.getClass()) : BuiltIns.byTag(tag);
        if (codec instanceof TypeCodecs.Unsupported unsupported) {
            throw new UnsupportedValueException(unsupported.reason);
        }
        Numbering numbering = codec.numbering;
        Integer id = numbering == Numbering.NONE ? null : ids.get(value);
        if (id != null) {
            bytes.writeVarInt(BuiltIns.REFERENCE);
            bytes.writeVarInt(id);
            return;
        }
        if (codec instanceof RecordCodec || codec instanceof ObjectCodec) {
            if (isBean.test(value)) {
                throw new UnsupportedValueException(value.getClass().getName() + " " + ClassRules.LIVE);
            }
            Field holder = Constants.holderOf(value);
            if (holder != null) {
                constants.put(value, holder);
            }
        }
        if (++depth > MAX_DEPTH) {
            throw tooDeep();
        }
        Class<?> type = value instanceof Enum<?> constant ? constant.getDeclaringClass() : value.getClass();
        bytes.writeVarInt(tag == BuiltIns.NO_TAG ? BuiltIns.FIRST_CLASS + classes.indexOf(type) : tag);
        codec.write(this, value);
        if (numbering == Numbering.BUILT) {
            built(value);
        }
        depth--;
    }

    void writeAll(@Nullable Object[] values) {
        bytes.writeVarInt(values.length);
        for (Object value : values) {
            write(value);
        }
    }

    void writeClass(Class<?> type) {
        bytes.writeVarInt(classes.indexOf(type));
    }

    void opened(Object value) {
        ids.put(value, nextId++);
    }

    /**
     * Numbers an object, such as a record, that can only be created after its parts. If one of the parts refers back to
     * it, the object had no number yet and was written a second time, inside itself. The number of that inner copy is
     * then written here, and the reader uses it in place of the outer one, so the cycle is closed again.
     */
    private void built(Object value) {
        Integer inner = ids.get(value);
        bytes.writeVarInt(inner == null ? 0 : inner + 1);
        if (inner == null) {
            opened(value);
        }
    }
}
