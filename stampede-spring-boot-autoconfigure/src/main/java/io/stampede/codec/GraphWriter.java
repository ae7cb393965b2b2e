package io.stampede.codec;

import io.stampede.codec.TypeCodec.Identity;
import java.util.IdentityHashMap;
import org.apache.fory.context.WriteContext;
import org.jspecify.annotations.Nullable;

/**
 * Writes one value: a tag for each object, then what its {@link TypeCodec} says.
 *
 * <p>Fory's own walk of a graph is not used. It drops transient fields, reads a cycle through a record as null, fills
 * sets before their elements are whole, and lets a few hundred bytes of nested sets cost hours of hashing.
 */
final class GraphWriter {

    static final int MAX_DEPTH = 400;

    private final WriteContext fory;
    private final ClassTable classes;
    private final IdentityHashMap<Object, Integer> ids = new IdentityHashMap<>(8);
    private int nextId;
    private int depth;

    private GraphWriter(WriteContext fory, ClassTable classes) {
        this.fory = fory;
        this.classes = classes;
    }

    static byte[] bytesOf(@Nullable Object value, ClassTable classes) {
        return ForyPool.write(fory -> new GraphWriter(fory, classes).write(value));
    }

    static UnsupportedValueException tooDeep() {
        return new UnsupportedValueException("it nests more than " + MAX_DEPTH + " levels deep");
    }

    WriteContext fory() {
        return fory;
    }

    void write(@Nullable Object given) {
        if (given == null) {
            fory.writeVarUInt32(BuiltIns.NULL);
            return;
        }
        Object value = Entities.fetched(given);
        TypeCodec codec = BuiltIns.codecOf(value);
        Integer id = codec.identity() == Identity.NONE ? null : ids.get(value);
        if (id != null) {
            fory.writeVarUInt32(BuiltIns.REFERENCE);
            fory.writeVarUInt32(id);
            return;
        }
        if (++depth > MAX_DEPTH) {
            throw tooDeep();
        }
        fory.writeVarUInt32(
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
        fory.writeVarUInt32(values.length);
        for (Object value : values) {
            write(value);
        }
    }

    void writeClass(Class<?> type) {
        fory.writeVarUInt32(classes.indexOf(type));
    }

    void opened(Object value) {
        ids.put(value, nextId++);
    }

    /**
     * A cycle that leads back to an object still being built writes it a second time, further in. The reader is told
     * to take that one, which the cycle already holds.
     */
    private void built(Object value) {
        Integer inner = ids.get(value);
        fory.writeVarUInt32(inner == null ? 0 : inner + 1);
        if (inner == null) {
            opened(value);
        }
    }
}
