package io.stampede.objects.model;

import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectStreamClass;
import java.lang.invoke.MethodHandle;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A stream that hands the {@code readObject} methods of one object what a {@link RecordingStream} listed. */
final class PlaybackStream extends ObjectInputStream {

    private final Object owner;
    private final @Nullable Object[] items;
    private int position;
    private @Nullable SerialFields current;

    PlaybackStream(Object owner, @Nullable Object[] items) throws IOException {
        this.owner = owner;
        this.items = items;
    }

    /** Restores the state that one class declares, through its {@code readObject} if it has one. */
    void play(SerialFields declared, @Nullable MethodHandle readObject) throws Throwable {
        current = declared;
        if (readObject == null) {
            defaultReadObject();
        } else {
            readObject.invoke(owner, (ObjectInputStream) this);
        }
    }

    /** Skips to just after the marker, because a class may read less than it wrote. */
    void skipPast(Object marker) {
        while (items[position] != marker) {
            position++;
        }
        position++;
    }

    @Override
    protected @Nullable Object readObjectOverride() {
        return items[position++];
    }

    @Override
    public void defaultReadObject() {
        SerialFields declared = Objects.requireNonNull(current);
        try {
            declared.set(owner, next(declared));
        } catch (Throwable e) {
            throw Calls.rethrown(e);
        }
    }

    @Override
    public String readUTF() {
        return (String) present();
    }

    @Override
    public boolean readBoolean() {
        return (boolean) present();
    }

    @Override
    public byte readByte() {
        return (byte) present();
    }

    @Override
    public char readChar() {
        return (char) present();
    }

    @Override
    public short readShort() {
        return (short) present();
    }

    @Override
    public int readInt() {
        return (int) present();
    }

    @Override
    public long readLong() {
        return (long) present();
    }

    @Override
    public float readFloat() {
        return (float) present();
    }

    @Override
    public double readDouble() {
        return (double) present();
    }

    @Override
    public GetField readFields() {
        SerialFields declared = Objects.requireNonNull(current);
        @Nullable Object[] values = next(declared);
        return new GetField() {
            @Override
            public ObjectStreamClass getObjectStreamClass() {
                return declared.descriptor;
            }

            @Override
            public boolean defaulted(String name) {
                return false;
            }

            @Override
            public @Nullable Object get(String name, @Nullable Object fallback) {
                return values[declared.indexOf(name)];
            }

            @Override
            public boolean get(String name, boolean fallback) {
                return (boolean) Objects.requireNonNullElse(get(name, null), fallback);
            }

            @Override
            public byte get(String name, byte fallback) {
                return (byte) Objects.requireNonNullElse(get(name, null), fallback);
            }

            @Override
            public char get(String name, char fallback) {
                return (char) Objects.requireNonNullElse(get(name, null), fallback);
            }

            @Override
            public short get(String name, short fallback) {
                return (short) Objects.requireNonNullElse(get(name, null), fallback);
            }

            @Override
            public int get(String name, int fallback) {
                return (int) Objects.requireNonNullElse(get(name, null), fallback);
            }

            @Override
            public long get(String name, long fallback) {
                return (long) Objects.requireNonNullElse(get(name, null), fallback);
            }

            @Override
            public float get(String name, float fallback) {
                return (float) Objects.requireNonNullElse(get(name, null), fallback);
            }

            @Override
            public double get(String name, double fallback) {
                return (double) Objects.requireNonNullElse(get(name, null), fallback);
            }
        };
    }

    private Object present() {
        return Objects.requireNonNull(items[position++]);
    }

    private @Nullable Object[] next(SerialFields declared) {
        position += declared.fields.length;
        return Arrays.copyOfRange(items, position - declared.fields.length, position);
    }
}
