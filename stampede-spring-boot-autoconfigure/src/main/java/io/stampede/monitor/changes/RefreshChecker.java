package io.stampede.monitor.changes;

import io.stampede.Mode;
import io.stampede.core.cache.NamedCache;
import io.stampede.core.cache.Telemetry;
import io.stampede.core.cache.TypedCache;
import io.stampede.core.concurrent.Threads;
import io.stampede.core.concurrent.Time;
import io.stampede.core.policy.Policy;
import io.stampede.core.store.Count;
import io.stampede.core.store.Entry;
import io.stampede.core.store.KeyState;
import io.stampede.core.store.Lifetime;
import io.stampede.core.store.Store;
import io.stampede.objects.copy.CopyOnRead;
import io.stampede.objects.inspect.Difference;
import java.time.Duration;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * Compares each refreshed value with the one that it replaced, and reports to the cache's {@link ChangeHistory}.
 * It does nothing until an endpoint or a meter that shows the result has called {@link #start}.
 *
 * <p>A load only queues the two values, and takes no lock. They are compared in {@link #run}, on a background thread.
 * The queue's memory and each run's work are limited, and a refresh beyond either limit is not counted. The monitor
 * keeps two runs apart.
 */
public final class RefreshChecker implements Telemetry, AutoCloseable {

    private static final Log log = LogFactory.getLog(RefreshChecker.class);

    private static final long MOST_BYTES = 8 << 20;

    /** What a queued pair counts for at least, which limits the queue to 8,192 of them. */
    private static final long LEAST_BYTES = 1024;

    private static final int MOST_PARTS_IN_A_RUN = 200_000;

    private record Pair(
            ReplacedValue replaced,
            @Nullable Object oldContent,
            @Nullable Object newContent,
            long bytes) {}

    private final Time time;
    private final Predicate<Object> isBean;
    private final Queue<Pair> queue = new ConcurrentLinkedQueue<>();
    private final AtomicLong queuedBytes = new AtomicLong();
    private final Set<ChangeHistory> undecided = ConcurrentHashMap.newKeySet();
    private final Map<NamedCache, ChangeHistory> histories = new ConcurrentHashMap<>();
    private final ThreadPoolExecutor thread = Threads.rejecting("compare", 1);
    private final AtomicBoolean started = new AtomicBoolean();
    private volatile @Nullable Future<?> timer;

    public RefreshChecker(Time time, Predicate<Object> isBean) {
        this.time = time;
        this.isBean = isBean;
        thread.setRejectedExecutionHandler(new ThreadPoolExecutor.DiscardPolicy());
    }

    /** Compares the refreshes from now on. A second call has no effect. */
    public void start() {
        if (started.compareAndSet(false, true)) {
            timer = time.every(Duration.ofSeconds(1).toNanos(), () -> {
                if (!queue.isEmpty() || !undecided.isEmpty()) {
                    thread.execute(this::run);
                }
            });
        }
    }

    @Override
    public void close() {
        Future<?> running = timer;
        if (running != null) {
            running.cancel(false);
        }
        thread.shutdownNow();
    }

    public ChangeHistory historyOf(NamedCache cache) {
        return histories.computeIfAbsent(
                cache,
                unused -> new ChangeHistory(cache.counts(), cache.policy().ttl()));
    }

    /** Notes the value that a write is about to replace. */
    @Override
    public Runnable beforeWrite(
            TypedCache typedCache, Object key, KeyState keyState, @Nullable Entry seen, Store.Write write) {
        Entry held = started.get() ? keyState.entry() : null;
        // An adopted cache's entries are not its values.
        Entry old = held == null || typedCache.cache().policy().adopted()
                ? null
                : withValue(held, seen, typedCache.cache().policy());
        // A value from a replica that lagged differs from its reload, although its write has evicted.
        if (held == null || old == null || old.lifetime().reloadAge() != Lifetime.NO_RELOAD) {
            return () -> {};
        }
        long now = time.now();
        ReplacedValue replaced = new ReplacedValue(
                typedCache,
                key,
                keyState,
                held.validity(),
                held.lifetime().loadedAt(),
                Math.min(held.age(now), held.lifetime().limit()),
                now);
        long bytes = Math.max(LEAST_BYTES, keyState.bytes() + old.untouchedBytes());
        return () -> offer(
                new Pair(replaced, old.untouchedContent(), write.prepared().content(), bytes));
    }

    /**
     * With no near cache, the held entry has only a value's timing, and the value is in what the leader read from
     * Redis. Each load draws its own jitter position, so an equal one means the same value.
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

    /** Compares what is queued, and counts the changes for which no eviction has come. */
    public synchronized void run() {
        int parts = 0;
        for (int left = queue.size(); left > 0; left--) {
            Pair pair = queue.remove();
            queuedBytes.addAndGet(-pair.bytes);
            if (parts < MOST_PARTS_IN_A_RUN && pair.replaced.hadNoEviction()) {
                parts += compare(pair);
            }
        }
        undecided.removeIf(history -> history.decideSuspects(time.now()));
    }

    private int compare(Pair pair) {
        NamedCache cache = pair.replaced.typedCache().cache();
        try {
            Difference difference =
                    Difference.between(CopyOnRead.open(pair.oldContent), CopyOnRead.open(pair.newContent), isBean);
            ChangeHistory history = historyOf(cache);
            history.add(pair.replaced, difference);
            undecided.add(history);
            return difference.parts();
        } catch (RuntimeException | LinkageError | StackOverflowError e) {
            // A copy runs the application's constructors. Under copy: false, a caller may be changing the value.
            log.debug("Cache '" + cache.name() + "' could not compare a value with its refresh", e);
            cache.counts().add(Count.REFRESH_INCONCLUSIVE);
            return 0;
        }
    }
}
