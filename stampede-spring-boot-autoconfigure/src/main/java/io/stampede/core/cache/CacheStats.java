package io.stampede.core.cache;

import io.stampede.core.store.Count;
import io.stampede.core.store.Counts;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * What has happened to one cache's loads on this node: how long they take, and what last went wrong. It also logs the
 * problems that no caller would notice. Concurrent loads may overwrite each other's update of a mean, which only makes
 * the mean a little less exact.
 */
public final class CacheStats {

    private static final Log log = LogFactory.getLog(CacheStats.class);
    private static final Duration QUIET_AFTER_WARNING = Duration.ofMinutes(1);

    /** Something that went wrong: an exception's type, or the reason that a value could not be stored. */
    public record Incident(String what, Instant at) {}

    private final String cache;
    private final Counts counts;
    private final CopyOnWriteArrayList<String> selfInvocations = new CopyOnWriteArrayList<>();
    private final AtomicReference<@Nullable Incident> lastUnstorable = new AtomicReference<>();
    private final AtomicReference<@Nullable Incident> lastKeptInProcess = new AtomicReference<>();
    private final AtomicReference<@Nullable Incident> lastUnusableKey = new AtomicReference<>();
    private final Set<String> warnings = ConcurrentHashMap.newKeySet(1);
    private volatile @Nullable Incident lastFailure;
    private volatile Instant nextWarning = Instant.MIN;
    private volatile double meanLoadTime;
    private volatile double keysPerLoad = 1;

    CacheStats(String cache, Counts counts) {
        this.cache = cache;
        this.counts = counts;
    }

    /** A moving mean of this node's load times in nanoseconds, not capped by max-delta. It is 0 before the first load. */
    public double meanLoadTime() {
        return meanLoadTime;
    }

    /** A moving mean of the keys that one call of a method loads. It is 1 unless the method is a batch. */
    public double keysPerLoad() {
        return keysPerLoad;
    }

    public @Nullable Incident lastFailure() {
        return lastFailure;
    }

    /** The last value that Redis could not hold, and that this node cached in its own process. */
    public @Nullable Incident lastKeptInProcess() {
        return lastKeptInProcess.get();
    }

    /** The last value that was not cached at all. */
    public @Nullable Incident lastUnstorable() {
        return lastUnstorable.get();
    }

    /** The last argument that could not be a key. */
    public @Nullable Incident lastUnusableKey() {
        return lastUnusableKey.get();
    }

    public void recordUnusableKey(String why) {
        counts.add(Count.BYPASSED_BY_KEY);
        if (lastUnusableKey.getAndSet(new Incident(why, Instant.now())) == null) {
            log.warn("Cache '" + cache + "' cannot cache a call, so each such call runs the method. " + why);
        }
    }

    public void recordLoadTime(long nanos, int keys) {
        double mean = meanLoadTime;
        keysPerLoad = mean == 0 ? keys : 0.8 * keysPerLoad + 0.2 * keys;
        meanLoadTime = mean == 0 ? nanos : 0.8 * mean + 0.2 * nanos;
    }

    public void recordFailure(Throwable failure) {
        counts.add(Count.FAILURE);
        lastFailure = new Incident(failure.getClass().getName(), Instant.now());
    }

    /** Logs, at most once a minute, a failure that callers do not see because they get the old value instead. */
    public void warnOfHiddenFailure(Throwable failure) {
        Instant now = Instant.now();
        if (now.isAfter(nextWarning)) {
            nextWarning = now.plus(QUIET_AFTER_WARNING);
            log.warn("A refresh in cache '" + cache + "' failed. The old value is served while it may be.", failure);
        }
    }

    /** Describes each call on {@code this} that start-up found to bypass this cache, or an eviction from it. */
    public List<String> selfInvocations() {
        return List.copyOf(selfInvocations);
    }

    public void recordSelfInvocation(String description) {
        selfInvocations.addIfAbsent(description);
    }

    /** Logs a warning the first time that this cache meets it. The text continues "Cache 'name' ...". */
    public void warnOnce(String warning) {
        if (warnings.add(warning)) {
            log.warn("Cache '" + cache + "' " + warning);
        }
    }

    void stopWarning() {
        nextWarning = Instant.MAX;
    }

    public void recordUnstorable(String why) {
        counts.add(Count.UNSTORABLE);
        if (lastUnstorable.getAndSet(new Incident(why, Instant.now())) == null) {
            log.warn("Cache '" + cache + "' cannot cache a value, so each caller loads their own. " + why);
        }
    }

    void recordKeptInProcess(String why) {
        counts.add(Count.KEPT_IN_PROCESS);
        if (lastKeptInProcess.getAndSet(new Incident(why, Instant.now())) == null) {
            log.info("Cache '" + cache
                    + "' keeps a value in this process and not in Redis, so each node loads it once. " + why);
        }
    }
}
