package io.stampede.redis.eviction;

import io.stampede.redis.partition.Partitions;
import java.time.Duration;
import java.util.function.BooleanSupplier;

/**
 * Decides when a fresh value is <em>overdue</em>, which means that it is to be loaded again because its eviction may not
 * have reached this node. That can happen in two ways:
 *
 * <ul>
 *   <li>This node is cut off from Redis. What it loads meanwhile is overdue after {@code stampede.redis.outage-ttl}.
 *   <li>Another node has fallen silent. The values from before then are overdue after the same time. That node may be
 *       cut off and still evicting, or it may have crashed, which grows more likely as time passes. So later values
 *       last ever longer, and after {@link #SILENT_NODE_EVICTS_FOR} they last for their whole ttl again.
 * </ul>
 *
 * <p>Times are on this node's clock. The class has no lock.
 */
public final class OutageTtl {

    private static final long SILENT_NODE_EVICTS_FOR = Duration.ofMinutes(5).toNanos();

    /** A value that was loaded 10 s after a node fell silent is overdue at an age of 30 s. */
    private static final int GROWTH = 3;

    /** The rule for one cache. Only the values of a cache that something evicts are ever overdue. */
    public final class OfCache {

        private final BooleanSupplier isEvicted;

        private OfCache(BooleanSupplier isEvicted) {
            this.isEvicted = isEvicted;
        }

        /** Judges a value of this age, which this node may have loaded alone while it was cut off. */
        public boolean isOverdue(long age, long now, boolean loadedAlone) {
            return age >= nanos && (loadedAlone || outlastsSilence(age, now)) && isEvicted.getAsBoolean();
        }
    }

    private final long nanos;
    private final EvictedCaches evictedCaches;
    private final Partitions partitions;

    public OutageTtl(Duration outageTtl, EvictedCaches evictedCaches, Partitions partitions) {
        nanos = outageTtl.toNanos();
        this.evictedCaches = evictedCaches;
        this.partitions = partitions;
    }

    public OfCache of(String cache) {
        return new OfCache(evictedCaches.watch(cache));
    }

    /** The rule for a {@code LOCAL} cache, whose lease may be the first to learn that something evicts it. */
    public OfCache of(String cache, LocalLease lease) {
        BooleanSupplier known = evictedCaches.watch(cache);
        return new OfCache(() -> lease.isEvicted() || known.getAsBoolean());
    }

    long nanos() {
        return nanos;
    }

    private boolean outlastsSilence(long age, long now) {
        // The latest silence makes values overdue soonest and for longest.
        long since = partitions.nodeSilentSince();
        if (since == Partitions.NOBODY_IS_SILENT) {
            return false;
        }
        long loadedAfter = now - age - since;
        return now - since >= nanos && loadedAfter < SILENT_NODE_EVICTS_FOR && age / GROWTH >= loadedAfter;
    }
}
