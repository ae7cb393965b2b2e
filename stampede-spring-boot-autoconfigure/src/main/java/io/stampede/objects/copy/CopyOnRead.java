package io.stampede.objects.copy;

import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** An entry holds this in place of a mutable value. It makes a new copy of the value for each caller. */
public final class CopyOnRead {

    /** Rough times from the benchmarks, which are good enough to tell a microsecond from a millisecond. */
    private static final int NANOS_PER_OBJECT = 15;

    private static final int NANOS_PER_PART = 3;

    private final Supplier<@Nullable Object> source;
    private final Set<Class<?>> classes;

    /** Makes copies in some other way than from a snapshot. Their classes and their cost are then unknown. */
    public CopyOnRead(Supplier<@Nullable Object> source) {
        this(source, Set.of());
    }

    CopyOnRead(Supplier<@Nullable Object> source, Set<Class<?>> classes) {
        this.source = source;
        this.classes = classes;
    }

    /** What to give one caller: a copy if the content is of this class, else the content itself. */
    public static @Nullable Object open(@Nullable Object content) {
        return content instanceof CopyOnRead copies ? copies.source.get() : content;
    }

    /** What {@link ValueCopier#classesIn} gave for the value. Entries with the same classes share one set. */
    public Set<Class<?>> classes() {
        return classes;
    }

    /** What an entry's content keeps on the heap for its own value, without what all values of its classes share. */
    public static @Nullable Object retained(@Nullable Object content) {
        return content instanceof CopyOnRead copies && copies.source instanceof CopyPlan plan
                ? plan.retained()
                : content;
    }

    /** An estimate of how long one copy takes, from the value's size. */
    public long estimatedNanos() {
        return source instanceof CopyPlan plan
                ? (long) NANOS_PER_OBJECT * plan.objectCount() + (long) NANOS_PER_PART * plan.partCount()
                : 0;
    }
}
