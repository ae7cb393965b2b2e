package io.stampede.objects.codec;

import io.stampede.objects.codec.TypeCodec.Numbering;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads what {@link GraphWriter} wrote. The bytes are untrusted, so every length, tag and reference is checked. */
final class GraphReader {

    private final ByteReader bytes;
    private final ClassTable classes;
    private final DecodeLimits limits;
    private final boolean verifying;
    private final List<Object> objects = new ArrayList<>();
    private final BitSet open = new BitSet();
    private final List<Runnable> repairs = new ArrayList<>();
    private final List<Runnable> checks = new ArrayList<>();
    private int unclaimedBytes;
    private boolean cycles;
    private int depth;

    private GraphReader(ByteReader bytes, ClassTable classes, DecodeLimits limits, boolean verifying) {
        this.bytes = bytes;
        this.classes = classes;
        this.limits = limits;
        this.verifying = verifying;
        this.unclaimedBytes = bytes.remaining();
    }

    static @Nullable Object valueOf(byte[] bytes, int offset, ClassTable classes, DecodeLimits limits) {
        return new GraphReader(new ByteReader(bytes, offset), classes, limits, false).readRoot();
    }

    /**
     * Reads bytes that were just written, with extra checks such as whether a record's constructor changes its
     * components. Those checks would give the same result on every node, so only the writer runs them.
     */
    static @Nullable Object verifyRoundTrip(
            GraphWriter writer, byte[] bytes, int offset, ClassTable classes, DecodeLimits limits) {
        GraphReader reader = new GraphReader(new ByteReader(bytes, offset), classes, limits, true);
        Object value = reader.readRoot();
        writer.requireEqualConstants(reader.objects::get);
        writer.requireSameKeys(reader.objects::get);
        return value;
    }

    ByteReader bytes() {
        return bytes;
    }

    DecodeLimits limits() {
        return limits;
    }

    boolean isVerifying() {
        return verifying;
    }

    /** Whether anything read so far refers to an object whose own parts were still being read. */
    boolean hasCycles() {
        return cycles;
    }

    @Nullable
    Object read() {
        int tag = bytes.readVarInt();
        if (tag == BuiltIns.NULL) {
            return null;
        }
        if (tag == BuiltIns.REFERENCE) {
            return reference(bytes.readVarInt());
        }
        if (++depth > GraphWriter.MAX_DEPTH) {
            throw GraphWriter.tooDeep();
        }
        TypeCodec codec = tag < BuiltIns.FIRST_CLASS
                ? BuiltIns.byTag(tag)
                : TypeCodecs.of(classes.get(tag - BuiltIns.FIRST_CLASS));
        Object value = codec.read(this);
        depth--;
        return codec.numbering == Numbering.BUILT ? built(value) : value;
    }

    @Nullable
    Object[] readAll() {
        @Nullable Object[] values = new Object[readCount()];
        for (int i = 0; i < values.length; i++) {
            values[i] = read();
        }
        return values;
    }

    /**
     * Reads a number of elements. Each element takes at least one byte, so all the counts in a value together cannot
     * exceed its size. Checking that sum keeps nested lists from each allocating room for all the remaining bytes.
     */
    int readCount() {
        int count = bytes.readVarInt();
        if (count < 0 || count > unclaimedBytes) {
            throw ByteReader.lengthTooLarge();
        }
        unclaimedBytes -= count;
        limits.spendOnContainer(count);
        return count;
    }

    Class<?> readClass() {
        return classes.get(bytes.readVarInt());
    }

    /** Numbers an object before its parts are read, so that they can refer to it. Call {@link #closed} after them. */
    int opened(Object value) {
        open.set(objects.size());
        objects.add(value);
        return objects.size() - 1;
    }

    void closed(int id) {
        open.clear(id);
    }

    /** Schedules work for when all objects are complete. It runs before the checks of {@link #checkAtEnd}. */
    void repairAtEnd(Runnable repair) {
        limits.spendOnObject(4);
        repairs.add(repair);
    }

    void checkAtEnd(Runnable check) {
        limits.spendOnObject(4);
        checks.add(check);
    }

    private @Nullable Object readRoot() {
        Object value = read();
        if (bytes.remaining() != 0) {
            throw new UnsupportedValueException("bytes are left after its end");
        }
        repairs.forEach(Runnable::run);
        checks.forEach(Runnable::run);
        return value;
    }

    private Object reference(int id) {
        Object value = objects.get(id);
        cycles |= open.get(id);
        return value;
    }

    private Object built(Object value) {
        int inner = bytes.readVarInt();
        if (inner != 0) {
            return reference(inner - 1);
        }
        objects.add(value);
        return value;
    }
}
