package io.stampede.codec;

import io.stampede.codec.TypeCodec.Identity;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads what {@link GraphWriter} wrote, believing no length, tag or reference until it is checked. */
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

    /** Reads bytes that were just written, with the further checks whose result every reader would share. */
    static @Nullable Object verifyRoundTrip(byte[] bytes, int offset, ClassTable classes, DecodeLimits limits) {
        return new GraphReader(new ByteReader(bytes, offset), classes, limits, true).readRoot();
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

    /** Whether anything read so far refers to an object that was not yet whole. */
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
        return codec.identity() == Identity.BUILT ? built(value) : value;
    }

    @Nullable
    Object[] readAll() {
        @Nullable Object[] values = new Object[readCount()];
        for (int i = 0; i < values.length; i++) {
            values[i] = read();
        }
        return values;
    }

    /** A number of elements. Each takes at least a byte, so nested lengths cannot all claim the same bytes. */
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

    int opened(Object value) {
        open.set(objects.size());
        objects.add(value);
        return objects.size() - 1;
    }

    void closed(int id) {
        open.clear(id);
    }

    /** Runs once every object is whole, before the checks. */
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
