package io.stampede.objects.model;

import java.io.Serializable;
import java.lang.invoke.MethodHandle;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * Takes an object apart and restores it the way Java serialization would, but one object at a time and in memory. The
 * objects that it refers to are listed as they are, so they need not be serializable, and they keep their identity.
 *
 * <p>A real {@code ObjectOutputStream} would not do. It calls {@code writeReplace} on each object that it meets, which
 * runs the application's code and turns a lambda or a lazy entity into something else.
 */
public final class SerialForm {

    private enum Boundary {
        END_OF_CLASS
    }

    private record ClassState(
            SerialFields fields,
            @Nullable MethodHandle write,
            @Nullable MethodHandle read) {}

    private final List<ClassState> levels = new ArrayList<>();

    /** Covers the state that this class and its serializable superclasses declare. */
    public SerialForm(Class<?> type) {
        for (Class<?> level = type; Serializable.class.isAssignableFrom(level); level = level.getSuperclass()) {
            levels.add(
                    0,
                    new ClassState(SerialFields.of(level), method("writeObject", level), method("readObject", level)));
        }
    }

    /** One of the class's serialization methods, such as {@code writeReplace}, or null if it has none. */
    public static @Nullable MethodHandle method(String name, Class<?> type) {
        return (MethodHandle) SerialFields.askFactory(name + "ForSerialization", type);
    }

    /** Everything that the object writes, in order, with primitives in boxes. */
    public @Nullable Object[] itemsOf(Object original) {
        return Calls.unchecked(() -> {
            RecordingStream recorder =
                    new RecordingStream(original instanceof ArrayBlockingQueue<?> queue ? frozen(queue) : original);
            for (ClassState level : levels) {
                recorder.record(level.fields, level.write);
                recorder.writeObject(Boundary.END_OF_CLASS);
            }
            @Nullable Object[] items = recorder.items();
            if (original instanceof NullPointerException failure) {
                // The JVM works out this exception's message on demand, from state that is not serialized.
                items[SerialFields.of(Throwable.class).indexOf("detailMessage")] = failure.getMessage();
            }
            return items;
        });
    }

    /** Unlike the JDK's other concurrent collections, this one writes its array and its indexes without taking its lock. */
    private static Object frozen(ArrayBlockingQueue<?> queue) {
        Object[] slots = (Object[]) Objects.requireNonNull(KnownField.SLOTS_OF_QUEUE.read(queue));
        ReentrantLock lock = (ReentrantLock) Objects.requireNonNull(KnownField.LOCK_OF_QUEUE.read(queue));
        return new ArrayBlockingQueue<>(slots.length, lock.isFair(), Arrays.asList(queue.toArray()));
    }

    /** Gives the state to an object whose constructor has not run. */
    public void restore(Object blank, @Nullable Object[] items) {
        try {
            PlaybackStream player = new PlaybackStream(blank, items);
            for (ClassState level : levels) {
                player.play(level.fields, level.read);
                player.skipPast(Boundary.END_OF_CLASS);
            }
        } catch (Throwable e) {
            throw Calls.rethrown(e);
        }
    }
}
