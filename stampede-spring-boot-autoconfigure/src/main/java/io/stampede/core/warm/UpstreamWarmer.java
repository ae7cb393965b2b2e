package io.stampede.core.warm;

import io.stampede.core.cache.NamedCache;
import io.stampede.core.cache.TypedCache;
import io.stampede.core.cache.Upstream;
import io.stampede.core.concurrent.Futures;
import io.stampede.core.concurrent.Time;
import io.stampede.core.load.Reload;
import io.stampede.core.policy.Limits;
import io.stampede.core.warm.Schedule.Candidate;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.BooleanSupplier;
import java.util.function.DoubleUnaryOperator;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * Runs the due refreshes of the caches that share one upstream, in the order of the {@link Schedule}.
 *
 * <p>Only the budget knows whether a permit is spare, so this class finds out by asking. It runs up to {@code width}
 * refreshes at once. A refusal narrows that to the number still running, and each tick widens it by one. So a full
 * budget is asked once a tick, which also tells an automatic limit that more is wanted.
 *
 * <p>The monitor covers the queue and the counts. Plans and refreshes run outside it, in the executor.
 */
final class UpstreamWarmer {

    static final long TICK = Duration.ofMillis(50).toNanos();

    private static final Log log = LogFactory.getLog(UpstreamWarmer.class);
    private static final int MOST_AT_ONCE = 64;
    private static final long LONGEST_INTERVAL = Duration.ofMillis(500).toNanos();
    private static final int PLANS_PER_TTL = 20;

    /** A plan looks at every key, so plans are further apart where there are many. */
    private static final long INTERVAL_PER_KEY = Duration.ofMillis(1).toNanos() / 50;

    private final Time time;
    private final Executor executor;
    private final BooleanSupplier active;
    private final int widest;
    private final Map<TypedCache, WarmKeys> caches = new ConcurrentHashMap<>();
    private Deque<List<Candidate>> due = new ArrayDeque<>();
    private int width = 1;
    private int running;
    private boolean planning;
    private long nextPlan;

    UpstreamWarmer(@Nullable Upstream upstream, Time time, Executor executor, BooleanSupplier active) {
        this.time = time;
        this.executor = executor;
        this.active = active;
        widest = upstream == null ? Limits.ASSUMED.concurrency() : MOST_AT_ONCE;
        nextPlan = time.now();
    }

    WarmKeys keysOf(TypedCache typedCache) {
        return caches.computeIfAbsent(typedCache, WarmKeys::new);
    }

    void tick() {
        boolean plans;
        synchronized (this) {
            if (!due.isEmpty() && running >= width && width < widest) {
                width++;
            }
            plans = !planning && time.now() - nextPlan >= 0;
            planning |= plans;
        }
        if (!plans) {
            startRefreshes();
        } else if (!execute(this::plan)) {
            synchronized (this) {
                planning = false;
            }
        }
    }

    private void plan() {
        long now = time.now();
        long interval = interval();
        List<List<Candidate>> loads = List.of();
        try {
            List<Candidate> candidates = new ArrayList<>();
            Map<TypedCache, DoubleUnaryOperator> costs = new HashMap<>();
            for (WarmKeys keys : caches.values()) {
                candidates.addAll(keys.review(now));
                costs.put(keys.typedCache(), costByDelta(keys));
            }
            loads = Schedule.due(
                    candidates,
                    each -> Objects.requireNonNull(costs.get(each.key().typedCache))
                            .applyAsDouble(each.delta()),
                    now,
                    interval);
        } finally {
            synchronized (this) {
                due = new ArrayDeque<>(loads);
                nextPlan = now + interval;
                planning = false;
            }
        }
        startRefreshes();
    }

    private long interval() {
        long interval = LONGEST_INTERVAL;
        long keys = 0;
        for (WarmKeys each : caches.values()) {
            interval =
                    Math.min(interval, each.typedCache().cache().policy().ttl().toNanos() / PLANS_PER_TTL);
            keys += each.size();
        }
        return Math.max(Math.max(interval, TICK), keys * INTERVAL_PER_KEY);
    }

    /** Other nodes keep other keys warm on the same budget, so each key here stands for its share of those too. */
    private static DoubleUnaryOperator costByDelta(WarmKeys keys) {
        NamedCache cache = keys.typedCache().cache();
        Upstream upstream = cache.upstream();
        double ofUpstream = (double) Math.max(1, upstream == null ? cache.keys() : upstream.keys());
        double standsFor = Math.max(1, (double) keys.typedCache().store().keys() / Math.max(1, keys.size()));
        return delta -> cache.spreadNeeded(delta) / ofUpstream * standsFor;
    }

    private void startRefreshes() {
        for (List<Candidate> next = take(); next != null; next = take()) {
            List<Candidate> load = next;
            if (!execute(() -> refresh(load))) {
                ended(load, /* refused= */ true);
                return;
            }
        }
    }

    private synchronized @Nullable List<Candidate> take() {
        List<Candidate> next = running < width && active.getAsBoolean() ? due.poll() : null;
        running += next == null ? 0 : 1;
        return next;
    }

    private synchronized void ended(List<Candidate> load, boolean refused) {
        running--;
        if (refused) {
            width = Math.min(width, running);
            due.addFirst(load);
        }
    }

    private void refresh(List<Candidate> load) {
        Candidate first = load.get(0);
        TypedCache typedCache = first.key().typedCache;
        Map<Object, Long> newerAfter = new HashMap<>();
        List<WarmKey> begun = new ArrayList<>();
        for (Candidate each : load) {
            if (each.key().begin()) {
                begun.add(each.key());
                newerAfter.put(each.key().key, each.newerAfter());
            }
        }
        if (begun.isEmpty()) {
            ended(load, /* refused= */ false);
            return;
        }
        // A load that hangs counts as failed, or it would keep its keys busy and its place here for good. A blocking
        // method runs inside Reload.start, so the deadline is set first.
        CompletableFuture<Map<Object, Reload.Result>> reload = new CompletableFuture<>();
        time.within(typedCache.cache().policy().loadTimeout().toNanos(), reload, Map.of())
                .exceptionally(failure -> {
                    log.debug("A kept call of cache '" + typedCache.cache().name() + "' could not be made", failure);
                    return Map.of();
                })
                .thenAccept(results -> {
                    for (WarmKey key : begun) {
                        Reload.Result result = results.getOrDefault(key.key, Reload.NoValue.FAILED);
                        if (result == Reload.NoValue.NOTHING_TO_KEEP) {
                            keysOf(typedCache).forget(key);
                        }
                        key.end(result, time.now());
                    }
                    ended(load, results.containsValue(Reload.NoValue.NO_PERMIT));
                    startRefreshes();
                });
        Futures.forward(
                Futures.attempt(() -> Reload.start(typedCache, first.call().request(newerAfter.keySet()), newerAfter)),
                reload);
    }

    private boolean execute(Runnable task) {
        try {
            executor.execute(task);
            return true;
        } catch (RejectedExecutionException fullOrShutDown) {
            return false;
        }
    }
}
