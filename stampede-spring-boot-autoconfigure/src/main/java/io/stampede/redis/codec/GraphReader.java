package io.stampede.redis.codec;

import io.stampede.redis.codec.Form.Identity;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import org.apache.fory.context.ReadContext;
import org.jspecify.annotations.Nullable;

/** Reads what {@link GraphWriter} wrote, believing no length, tag or reference until it is checked. */
final class GraphReader {

    private final ReadContext fory;
    private final ClassTable classes;
    private final Allowance allowance;
    private final boolean rehearsal;
    private final List<Object> objects = new ArrayList<>();
    private final BitSet open = new BitSet();
    private final List<Runnable> repairs = new ArrayList<>();
    private final List<Runnable> checks = new ArrayList<>();
    private int unclaimedBytes;
    private boolean cycles;
    private int depth;

    private GraphReader(ReadContext fory, ClassTable classes, Allowance allowance, boolean rehearsal) {
        this.fory = fory;
        this.classes = classes;
        this.allowance = allowance;
        this.rehearsal = rehearsal;
        this.unclaimedBytes = fory.getBuffer().remaining();
    }

    static @Nullable Object valueOf(byte[] bytes, int offset, ClassTable classes, Allowance allowance) {
        return ForyPool.read(bytes, offset, fory -> new GraphReader(fory, classes, allowance, false).readRoot());
    }

    /** Reads bytes that were just written, with the further checks whose result every reader would share. */
    static @Nullable Object rehearse(byte[] bytes, int offset, ClassTable classes, Allowance allowance) {
        return ForyPool.read(bytes, offset, fory -> new GraphReader(fory, classes, allowance, true).readRoot());
    }

    ReadContext fory() {
        return fory;
    }

    Allowance allowance() {
        return allowance;
    }

    boolean isRehearsal() {
        return rehearsal;
    }

    /** Whether anything read so far refers to an object that was not yet whole. */
    boolean hasCycles() {
        return cycles;
    }

    @Nullable
    Object read() {
        int tag = fory.readVarUInt32();
        if (tag == BuiltIns.NULL) {
            return null;
        }
        if (tag == BuiltIns.REFERENCE) {
            return reference(fory.readVarUInt32());
        }
        if (++depth > GraphWriter.MAX_DEPTH) {
            throw GraphWriter.tooDeep();
        }
        Form form =
                tag < BuiltIns.FIRST_CLASS ? BuiltIns.byTag(tag) : Forms.of(classes.get(tag - BuiltIns.FIRST_CLASS));
        Object value = form.read(this);
        depth--;
        return form.identity() == Identity.BUILT ? built(value) : value;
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
        int count = fory.readVarUInt32();
        if (count < 0 || count > unclaimedBytes) {
            throw new Refusal("a length exceeds the bytes that are left");
        }
        unclaimedBytes -= count;
        allowance.spendOnContainer(count);
        return count;
    }

    Class<?> readClass() {
        return classes.get(fory.readVarUInt32());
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
        allowance.spendOnObject(4);
        repairs.add(repair);
    }

    void checkAtEnd(Runnable check) {
        allowance.spendOnObject(4);
        checks.add(check);
    }

    private @Nullable Object readRoot() {
        Object value = read();
        if (fory.getBuffer().remaining() != 0) {
            throw new Refusal("bytes are left after its end");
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
        int inner = fory.readVarUInt32();
        if (inner != 0) {
            return reference(inner - 1);
        }
        objects.add(value);
        return value;
    }
}
