package io.stampede.core.cache;

import io.stampede.Mode;
import io.stampede.core.concurrent.Time;
import io.stampede.core.policy.Policy;
import io.stampede.core.store.Count;
import io.stampede.core.store.Entry;
import io.stampede.core.store.Lifetime;
import io.stampede.core.store.Store;
import io.stampede.objects.copy.CopyOnRead;
import io.stampede.objects.inspect.Difference;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * Compares each refreshed value with the one that it replaced, and reports to the cache's {@link ChangeHistory}.
 *
 * <p>A load only queues the two values, and takes no lock. They are compared in {@link #run}, on a background thread.
 * The queue's memory and each run's work are limited, and a refresh beyond either limit is not counted. The monitor
 * keeps two runs apart.
 */
public final class RefreshChecker {

    private static final Log log = LogFactory.getLog(RefreshChecker.class);

    private static final long MOST_BYTES = 8 << 20;

    /** What a queued pair counts for at least, which limits the queue to 8,192 of them. */
    private static final long LEAST_BYTES = 1024;

    private static final int MOST_PARTS_IN_A_RUN = 200_000;

    private record Pair(
            Reloaded reloaded,
            @Nullable Object oldContent,
            @Nullable Object newContent,
            long bytes) {}

    private final Time time;
    private final Predicate<Object> isBean;
    private final Queue<Pair> queue = new ConcurrentLinkedQueue<>();
    private final AtomicLong queuedBytes = new AtomicLong();
    private final Set<ChangeHistory> unsettled = ConcurrentHashMap.newKeySet();

    public RefreshChecker(Time time, Predicate<Object> isBean) {
        this.time = time;
        this.isBean = isBean;
    }

    /** Notes the value that a write is about to replace. Run the result if the store accepts the write. */
    public Runnable beforeWrite(TypedCache typedCache, Flight flight, Store.Write write) {
        Entry held = flight.keyState.entry();
        // An adopted cache's entries are not its values.
        Entry old = held == null || typedCache.cache().policy().adopted()
                ? null
                : withValue(held, flight.seen, typedCache.cache().policy());
        // A value from a replica that lagged differs from its reload, although its write has evicted.
        if (held == null || old == null || old.lifetime().reloadAge() != Lifetime.NO_RELOAD) {
            return () -> {};
        }
        long now = time.now();
        Reloaded reloaded = new Reloaded(
                typedCache,
                flight.key(),
                flight.keyState,
                held.validity(),
                held.lifetime().loadedAt(),
                Math.min(held.age(now), held.lifetime().limit()),
                now);
        long bytes = Math.max(LEAST_BYTES, flight.keyState.bytes() + old.untouchedBytes());
        return () -> offer(
                new Pair(reloaded, old.untouchedContent(), write.prepared().content(), bytes));
    }

    /**
     * With no near cache, the held entry has only a value's timing, and the value is in what the leader read from Redis.
     * Each load draws its own jitter position, so an equal one means the same value.
     */
    private static @Nullable Entry withValue(Entry held, @Nullable Entry seen, Policy policy) {
        if (policy.mode() == Mode.LOCAL || policy.nearCache()) {
            return held;
        }
        return seen != null && seen.jitterPosition() == held.jitterPosition() && seen.life() > 0 ? seen : null;
    }

    private void offer(Pair pair) {
        if (queuedBytes.addAndGet(pair.bytes) <= MOST_BYTES) {
            queue.add(pair);
        } else {
            queuedBytes.addAndGet(-pair.bytes);
        }
    }

    public boolean hasWork() {
        return !queue.isEmpty() || !unsettled.isEmpty();
    }

    /** Compares what is queued, and counts the changes for which no eviction has come. To be called once a second. */
    public synchronized void run() {
        int parts = 0;
        for (int left = queue.size(); left > 0; left--) {
            Pair pair = queue.remove();
            queuedBytes.addAndGet(-pair.bytes);
            if (parts < MOST_PARTS_IN_A_RUN && pair.reloaded.hadNoEviction()) {
                parts += compare(pair);
            }
        }
        unsettled.removeIf(history -> history.settle(time.now()));
    }

    private int compare(Pair pair) {
        NamedCache cache = pair.reloaded.typedCache().cache();
        try {
            Difference difference =
                    Difference.between(CopyOnRead.open(pair.oldContent), CopyOnRead.open(pair.newContent), isBean);
            cache.changes().add(pair.reloaded, difference);
            unsettled.add(cache.changes());
            return difference.parts();
        } catch (RuntimeException | LinkageError | StackOverflowError e) {
            // A copy runs the application's constructors. Under copy: false, a caller may be changing the value.
            log.debug("Cache '" + cache.name() + "' could not compare a value with its refresh", e);
            cache.counts().add(Count.REFRESH_INCONCLUSIVE);
            return 0;
        }
    }
}
