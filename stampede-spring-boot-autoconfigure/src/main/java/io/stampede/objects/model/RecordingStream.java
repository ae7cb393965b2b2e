package io.stampede.objects.model;

import java.io.IOException;
import java.io.ObjectOutput;
import java.io.ObjectOutputStream;
import java.lang.invoke.MethodHandle;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A stream that makes no bytes. It lists what the {@code writeObject} methods of one object write, as it is. */
final class RecordingStream extends ObjectOutputStream {

    private final Object owner;
    private final List<@Nullable Object> items = new ArrayList<>();
    private @Nullable SerialFields current;
    private @Nullable Object[] offered = {};

    RecordingStream(Object owner) throws IOException {
        this.owner = owner;
    }

    /** Records the state that one class declares, through its {@code writeObject} if it has one. */
    void record(SerialFields declared, @Nullable MethodHandle writeObject) throws Throwable {
        current = declared;
        if (writeObject == null) {
            defaultWriteObject();
        } else {
            writeObject.invoke(owner, (ObjectOutputStream) this);
        }
    }

    @Nullable
    Object[] items() {
        return items.toArray();
    }

    @Override
    protected void writeObjectOverride(@Nullable Object value) {
        items.add(value);
    }

    @Override
    public void defaultWriteObject() {
        Collections.addAll(
                items, Calls.unchecked(() -> Objects.requireNonNull(current).get(owner)));
    }

    @Override
    public void writeFields() {
        Collections.addAll(items, offered);
    }

    @Override
    public void writeUTF(String value) {
        items.add(value);
    }

    @Override
    public void writeBoolean(boolean value) {
        items.add(value);
    }

    @Override
    public void writeByte(int value) {
        items.add((byte) value);
    }

    @Override
    public void writeChar(int value) {
        items.add((char) value);
    }

    @Override
    public void writeShort(int value) {
        items.add((short) value);
    }

    @Override
    public void writeInt(int value) {
        items.add(value);
    }

    @Override
    public void writeLong(long value) {
        items.add(value);
    }

    @Override
    public void writeFloat(float value) {
        items.add(value);
    }

    @Override
    public void writeDouble(double value) {
        items.add(value);
    }

    @Override
    public PutField putFields() {
        SerialFields declared = Objects.requireNonNull(current);
        offered = new Object[declared.fields.length];
        return new PutField() {
            @Override
            public void put(String name, @Nullable Object value) {
                offered[declared.indexOf(name)] = value;
            }

            @Override
            public void put(String name, boolean value) {
                put(name, (Object) value);
            }

            @Override
            public void put(String name, byte value) {
                put(name, (Object) value);
            }

            @Override
            public void put(String name, char value) {
                put(name, (Object) value);
            }

            @Override
            public void put(String name, short value) {
                put(name, (Object) value);
            }

            @Override
            public void put(String name, int value) {
                put(name, (Object) value);
            }

            @Override
            public void put(String name, long value) {
                put(name, (Object) value);
            }

            @Override
            public void put(String name, float value) {
                put(name, (Object) value);
            }

            @Override
            public void put(String name, double value) {
                put(name, (Object) value);
            }

            @Override
            @SuppressWarnings({"deprecation", "removal"}) // abstract, and never called
            public void write(ObjectOutput out) {}
        };
    }
}
