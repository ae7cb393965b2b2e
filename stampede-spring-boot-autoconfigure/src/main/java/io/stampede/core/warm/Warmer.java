package io.stampede.core.warm;

import io.stampede.core.cache.NamedCache;
import io.stampede.core.cache.TypedCache;
import io.stampede.core.cache.Upstream;
import io.stampede.core.concurrent.Time;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/**
 * Keeps an application's keys warm, between {@link #start} and {@link #stop}. Each upstream, and each cache that has
 * none, gets an {@link UpstreamWarmer} of its own, so that a slow one holds up no other.
 *
 * <p>The monitor covers the timer, which runs only if some cache has {@code keep-warm}.
 */
public final class Warmer {

    private final Time time;
    private final Executor executor;
    private final Map<Object, UpstreamWarmer> upstreams = new ConcurrentHashMap<>();
    private volatile boolean running;
    private @Nullable Future<?> timer;

    public Warmer(Time time, Executor executor) {
        this.time = time;
        this.executor = executor;
    }

    /** The keys that are kept warm among these entries, or null if their cache has no {@code keep-warm}. */
    public @Nullable WarmKeys keysOf(TypedCache typedCache) {
        NamedCache cache = typedCache.cache();
        if (cache.policy().keepWarm().isZero()) {
            return null;
        }
        Upstream upstream = cache.upstream();
        WarmKeys keys = upstreams
                .computeIfAbsent(
                        upstream == null ? cache : upstream,
                        unused -> new UpstreamWarmer(upstream, time, executor, this::isRunning))
                .keysOf(typedCache);
        typedCache.leaveRefreshesOf(keys::refreshes);
        updateTimer();
        return keys;
    }

    public void start() {
        running = true;
        updateTimer();
    }

    /** No further refresh begins. Those that are running go on. */
    public void stop() {
        running = false;
        updateTimer();
    }

    public boolean isRunning() {
        return running;
    }

    private synchronized void updateTimer() {
        if (running && timer == null && !upstreams.isEmpty()) {
            timer = time.every(UpstreamWarmer.TICK, () -> upstreams.values().forEach(UpstreamWarmer::tick));
        } else if (!running && timer != null) {
            timer.cancel(false);
            timer = null;
        }
    }
}
