package io.stampede.spring.call;

import io.stampede.core.load.LoadContext;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One run of {@code Stampede.refresh}. It applies to its own thread's calls, but not to those that their loads make. */
public final class RefreshBlock {

    private static final ThreadLocal<@Nullable RefreshBlock> CURRENT = new ThreadLocal<>();

    /** While no block is running, a hit need not look at the thread local. */
    private static final AtomicInteger RUNNING = new AtomicInteger();

    private final @Nullable LoadContext within = LoadContext.current();
    private volatile boolean ended;

    private RefreshBlock() {}

    public static void run(Runnable calls) {
        RefreshBlock outer = CURRENT.get();
        RefreshBlock block = new RefreshBlock();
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

    /** Runs a method's body ahead of its load. Like a load, the body makes ordinary calls. */
    static <T> T outside(Supplier<T> body) {
        RefreshBlock block = current();
        if (block == null) {
            return body.get();
        }
        CURRENT.remove();
        try {
            return body.get();
        } finally {
            CURRENT.set(block);
        }
    }

    boolean hasEnded() {
        return ended;
    }
}
