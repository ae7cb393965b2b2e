package io.stampede.redis.eviction;

import io.stampede.core.store.Change;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;

/**
 * Decides whether this node may serve its near copies of one partition's entries.
 *
 * <p>Each heartbeat enters the node in the partition's roster for one {@link #LEASE}. An eviction waits until every
 * node in the roster has acknowledged it, or that node's lease has run out. So a copy is safe to serve during the
 * lease, provided that the node has also applied all earlier evictions. Evictions are numbered for that purpose, and
 * the heartbeat's reply says how many there have been. The lease is in one of three states:
 *
 * <ul>
 *   <li><em>Held:</em> the node had applied them all, and serves its copies until the lease ends.
 *   <li><em>Renewal pending:</em> some messages are still on their way. The old end stands until they arrive.
 *   <li><em>Lapsed:</em> the end has passed. The copies are kept, but not served.
 * </ul>
 *
 * <p>A node that is behind asks Redis's log for the evictions that it missed. If the log does not have them all, the
 * node drops all its copies from the partition. The monitor covers all changes,
 * and {@link #isServable} takes no lock.
 */
public final class NearCacheLease {

    public static final Duration LEASE = Duration.ofSeconds(1);

    /** A little less than the lease, because this node's clock may run slower than that of a node that waits for it. */
    static final long SERVABLE_FOR = LEASE.minusMillis(20).toNanos();

    private final long servableFor;
    private final String group;
    private final Consumer<Change> nearCache;
    private final AtomicReference<CompletableFuture<Boolean>> renewal =
            new AtomicReference<>(new CompletableFuture<>());
    private volatile long until = Long.MIN_VALUE;

    // The epoch names one life of the roster. If Redis loses the roster, a new epoch counts from zero.
    private String epoch = "";
    private long lastApplied;

    /** The end of a pending renewal. It takes effect when {@link #lastApplied} reaches {@link #pendingNumber}. */
    private long pendingUntil;

    /** Zero if no renewal is pending. */
    private long pendingNumber;

    /**
     * Makes a lease that has lapsed.
     *
     * @param outageTtl if it is shorter than the lease, the copies are served for only that long, since an outage may have
     *     begun just after the heartbeat. They are served for half of the lease at least, which spans two heartbeats.
     * @param nearCache applies a change to the copies in this process
     */
    public NearCacheLease(int partition, Duration outageTtl, Consumer<Change> nearCache) {
        servableFor = Math.min(SERVABLE_FOR, Math.max(outageTtl.toNanos(), LEASE.toNanos() / 2));
        this.group = "partition:" + partition;
        this.nearCache = nearCache;
    }

    /** The group that all copies from this partition are in, so that they can be dropped together. */
    public String group() {
        return group;
    }

    public boolean isServable(long now) {
        return now < until;
    }

    public synchronized long lastApplied() {
        return lastApplied;
    }

    synchronized boolean hasApplied(String ofEpoch, long number) {
        return epoch.equals(ofEpoch) && lastApplied >= number;
    }

    /** Whether a heartbeat that is sent now must bring the missed evictions, or else cost the copies. */
    synchronized boolean needsLog(long now) {
        return !epoch.isEmpty() && (pendingNumber != 0 || !isServable(now));
    }

    /** For how much longer callers should wait for a lapsed lease, in case Redis has only stalled. */
    public long renewalExpectedFor(long now) {
        long end = until;
        return now < end || end == Long.MIN_VALUE ? 0 : Math.max(0, end + LEASE.toNanos() - now);
    }

    /** Completes soon after the lease is held again. It never fails. */
    public CompletableFuture<Boolean> renewal() {
        return renewal.updateAndGet(known -> known.isDone() ? new CompletableFuture<>() : known);
    }

    /** Releases the callers who wait for a {@link #renewal}. It is called with no lock held. */
    void tick(long now) {
        if (isServable(now)) {
            renewal.get().complete(true);
        }
    }

    /** Records that this node has applied the eviction with this number. After a gap it counts only once the log has filled that. */
    synchronized void applied(String ofEpoch, long number) {
        if (!ofEpoch.equals(epoch) || number != lastApplied + 1) {
            return;
        }
        lastApplied = number;
        if (pendingNumber != 0 && lastApplied >= pendingNumber) {
            serveUntil(pendingUntil);
        }
    }

    /**
     * Takes up the lease that a heartbeat was granted. A node that is behind may wait for the missing messages, but
     * only until the next heartbeat, and only if its lease had not lapsed.
     *
     * @param evictions how many evictions Redis has counted in this epoch
     * @param sent when the heartbeat was sent
     * @param appliedBefore {@link #lastApplied()} at that time. If Redis has counted fewer, it has lost writes, as in a
     *     failover.
     */
    public synchronized void renew(String ofEpoch, long evictions, long sent, long appliedBefore) {
        boolean behind = lastApplied < evictions;
        if (!ofEpoch.equals(epoch)
                || evictions < appliedBefore
                || (behind && (pendingNumber != 0 || !isServable(sent)))) {
            dropCopies();
            epoch = ofEpoch;
            lastApplied = evictions;
        }
        if (lastApplied >= evictions) {
            serveUntil(sent + servableFor);
        } else {
            pendingNumber = evictions;
            pendingUntil = sent + servableFor;
        }
    }

    public synchronized void end() {
        serveUntil(Long.MIN_VALUE);
    }

    private void serveUntil(long end) {
        until = end;
        pendingNumber = 0;
    }

    private void dropCopies() {
        nearCache.accept(new Change.EvictGroup(group));
    }
}
