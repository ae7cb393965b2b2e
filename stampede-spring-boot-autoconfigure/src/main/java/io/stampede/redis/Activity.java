package io.stampede.redis;

import io.stampede.core.concurrent.Time;
import io.stampede.core.store.Count;
import io.stampede.core.store.Counts;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Knows whether a node is <em>idle</em>, which means that nobody has used its caches for half a minute. An idle node
 * sends heartbeats so rarely that its leases lapse between them, as a paused node's do. A call that finds a lease lapsed
 * is no hit, so it reports here, and the node wakes.
 *
 * <p>A hit has no time to report itself, so the timer looks at the caches' counts instead. The class has no lock.
 */
final class Activity {

    static final long IDLE_AFTER = Duration.ofSeconds(30).toNanos();

    /** Within this time a use is not recorded again, so that busy threads do not all write one field. */
    private static final long PRECISION = Duration.ofSeconds(1).toNanos();

    private final Time time;
    private final Runnable wake;
    private final Set<Counts> counts = ConcurrentHashMap.newKeySet();
    private volatile long lastUsed;
    private volatile long hits;

    /** @param wake runs on the timer when an idle node is used */
    Activity(Time time, Runnable wake) {
        this.time = time;
        this.wake = wake;
        lastUsed = time.now();
    }

    void watch(Counts ofCache) {
        counts.add(ofCache);
    }

    void used() {
        long now = time.now();
        long unused = now - lastUsed;
        if (unused > PRECISION) {
            lastUsed = now;
        }
        if (unused > IDLE_AFTER) {
            time.after(0, wake);
        }
    }

    void lookForHits() {
        long total = counts.stream()
                .mapToLong(each -> each.get(Count.HIT) + each.get(Count.STALE_HIT))
                .sum();
        if (total != hits) {
            hits = total;
            used();
        }
    }

    boolean isIdle() {
        return time.now() - lastUsed > IDLE_AFTER;
    }
}
