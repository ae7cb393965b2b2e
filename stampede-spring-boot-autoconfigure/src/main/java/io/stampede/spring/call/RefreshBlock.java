package io.stampede.spring.call;

import io.stampede.core.load.LoadContext;
import io.stampede.core.load.ReadRequest.Purpose;
import io.stampede.core.store.Entry;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** One run of {@code Stampede.refresh}. It applies to its own thread's calls, but not to those that their loads make. */
public final class RefreshBlock {

    private static final ThreadLocal<@Nullable RefreshBlock> CURRENT = new ThreadLocal<>();

    /** While no block is running, a hit need not look at the thread local. */
    private static final AtomicInteger RUNNING = new AtomicInteger();

    private final @Nullable LoadContext within = LoadContext.current();
    private volatile boolean ended;

    /** Tells the entries that are too young to be loaded again. It is null if the block loads them all. */
    private final @Nullable Predicate<Entry> tooYoung;

    private RefreshBlock(@Nullable Predicate<Entry> tooYoung) {
        this.tooYoung = tooYoung;
    }

    public static void run(Runnable calls) {
        run(new RefreshBlock(null), calls);
    }

    /** Ages count at the block's start, so that a slow job does not load again what a quicker one has loaded since. */
    public static void run(Duration minimumAge, long now, Runnable calls) {
        requireNotNegative(minimumAge);
        long minimum = TimeUnit.NANOSECONDS.convert(minimumAge);
        run(new RefreshBlock(entry -> entry.age(now) < minimum), calls);
    }

    public static void requireNotNegative(Duration minimumAge) {
        if (minimumAge.isNegative()) {
            throw new IllegalArgumentException(
                    "The minimum age of a refresh is " + minimumAge + ", which is negative.");
        }
    }

    private static void run(RefreshBlock block, Runnable calls) {
        RefreshBlock outer = CURRENT.get();
        RUNNING.incrementAndGet();
        CURRENT.set(block);
        try {
            calls.run();
        } finally {
            block.ended = true;
            RUNNING.decrementAndGet();
            if (outer == null) {
                CURRENT.remove();
            } else {
                CURRENT.set(outer);
            }
        }
    }

    /** The block that is making a cached call now, or null if the call is an ordinary one. */
    public static @Nullable RefreshBlock current() {
        RefreshBlock block = RUNNING.get() == 0 ? null : CURRENT.get();
        return block != null && block.within == LoadContext.current() ? block : null;
    }

    /** The purpose of a read that this block makes, or of an ordinary read if there is no block. */
    public static Purpose purposeOf(@Nullable RefreshBlock block) {
        if (block == null) {
            return Purpose.READ;
        }
        return block.tooYoung == null ? Purpose.REFRESH : Purpose.REFRESH_IF_OLD;
    }

    /** Whether the block has a minimum age, and the entry is too young to be loaded again. */
    public boolean keeps(Entry entry, long now) {
        return tooYoung != null && tooYoung.test(entry) && entry.isWithin(0, now);
    }

    boolean hasEnded() {
        return ended;
    }
}
