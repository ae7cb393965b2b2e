package io.stampede.redis.invalidation;

import io.stampede.store.Change;
import java.time.Duration;
import java.util.function.Consumer;

/**
 * Whether this node may serve its near copies from one partition.
 *
 * <p>A heartbeat enters the node in the roster for one {@link #LEASE}, and tells it how many evictions there have been.
 * Once it has heard that many, it trusts its copies until the lease ends: every later eviction finds it in the roster,
 * and waits for its confirmation or for that end. A node that cannot account for every eviction drops its copies.
 */
public final class NearCacheLease {

    public static final Duration LEASE = Duration.ofSeconds(1);

    /** The node's clock may run slower than the evictor's. */
    private static final long TRUSTED_FOR = LEASE.minusMillis(20).toNanos();

    private final String group;
    private final Consumer<Change> copies;
    private volatile long until = Long.MIN_VALUE;

    // The monitor covers these.
    private String epoch = "";
    private long heard;

    /** The lease that starts to count when {@link #heard} reaches {@link #awaited}, which is 0 if there is none. */
    private long offeredUntil;

    private long awaited;

    public NearCacheLease(int partition, Consumer<Change> copies) {
        this.group = "partition:" + partition;
        this.copies = copies;
    }

    /** The local group that all copies from this partition are in. */
    public String group() {
        return group;
    }

    public boolean isServable(long now) {
        return now < until;
    }

    public synchronized long heard() {
        return heard;
    }

    /** This node has applied the eviction with this number. */
    synchronized void hear(String ofEpoch, long number) {
        if (!ofEpoch.equals(epoch) || number <= heard) {
            return;
        }
        if (number > heard + 1) {
            dropCopies();
        }
        heard = number;
        if (awaited != 0 && heard >= awaited) {
            accept(offeredUntil);
        }
    }

    /**
     * Redis has granted a lease.
     *
     * @param heardBefore {@link #heard()} when the heartbeat was sent; a lower count means that Redis has gone back
     */
    public synchronized void offer(String ofEpoch, long evictions, long sent, long heardBefore) {
        boolean behind = heard < evictions;
        if (!ofEpoch.equals(epoch) || evictions < heardBefore || (behind && (awaited != 0 || !isServable(sent)))) {
            dropCopies();
            epoch = ofEpoch;
            heard = evictions;
        }
        if (heard >= evictions) {
            accept(sent + TRUSTED_FOR);
        } else {
            awaited = evictions;
            offeredUntil = sent + TRUSTED_FOR;
        }
    }

    public synchronized void end() {
        accept(Long.MIN_VALUE);
    }

    private void accept(long end) {
        until = end;
        awaited = 0;
    }

    private void dropCopies() {
        copies.accept(new Change.EvictGroup(group));
    }
}
