package io.stampede.codec;

import io.stampede.codec.TypeCodec.Identity;
import java.util.IdentityHashMap;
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

    private final ByteWriter bytes = new ByteWriter();
    private final ClassTable classes;
    private final Predicate<Object> isBean;
    private final IdentityHashMap<Object, Integer> ids = new IdentityHashMap<>(8);
    private int nextId;
    private int depth;

    private GraphWriter(ClassTable classes, Predicate<Object> isBean) {
        this.isBean = isBean;
        this.classes = classes;
    }

    static byte[] bytesOf(@Nullable Object value, ClassTable classes, Predicate<Object> isBean) {
        GraphWriter writer = new GraphWriter(classes, isBean);
        writer.write(value);
        return writer.bytes.toByteArray();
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
        Object value = Entities.fetched(given);
        TypeCodec codec = BuiltIns.codecOf(value);
        Integer id = codec.identity() == Identity.NONE ? null : ids.get(value);
        if (id != null) {
            bytes.writeVarInt(BuiltIns.REFERENCE);
            bytes.writeVarInt(id);
            return;
        }
        if (codec instanceof RecordCodec || codec instanceof ObjectCodec) {
            if (isBean.test(value)) {
                throw UnsupportedValueException.live(value.getClass());
            }
            ClassRules.of(value.getClass()).requireWritable(value);
        }
        if (++depth > MAX_DEPTH) {
            throw tooDeep();
        }
        bytes.writeVarInt(
                codec instanceof NamedCodec named
                        ? BuiltIns.FIRST_CLASS + classes.indexOf(named.type())
                        : BuiltIns.tagOf(codec));
        codec.write(this, value);
        if (codec.identity() == Identity.BUILT) {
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
