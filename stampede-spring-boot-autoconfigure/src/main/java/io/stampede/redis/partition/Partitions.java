package io.stampede.redis.partition;

import io.stampede.core.concurrent.Time;
import io.stampede.core.store.Backend;
import io.stampede.core.store.Change;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.core.NestedExceptionUtils;

/**
 * Holds every {@link Partition}, and sums them up for the endpoint and the log. Whatever concerns a key or a budget
 * asks {@link #of} its partition, so that a lost shard costs only what is on it.
 *
 * <p>The node counts one outage from when the first partition goes out until the last is back. The monitor covers that
 * count and the count of nodes. It is taken inside a partition's monitor, never around it. Reading takes no lock.
 */
public final class Partitions {

    public static final long NOBODY_IS_SILENT = Long.MIN_VALUE;

    private static final Log log = LogFactory.getLog(Partitions.class);

    /**
     * How long a smaller count of nodes is disbelieved. If Redis loses the roster, the nodes enter it again one by one,
     * the idle ones last, and a share of a budget that was worked out meanwhile would be too large.
     */
    private static final long ROSTER_REFILL = Duration.ofSeconds(3).toNanos();

    private final Time time;
    private final List<Partition> partitions;
    private final AtomicBoolean wantsHeartbeat = new AtomicBoolean();
    private volatile int nodes = 1;
    private volatile long outages;
    private volatile long nodeSilentSince = NOBODY_IS_SILENT;
    private CompletableFuture<Boolean> warnings = CompletableFuture.completedFuture(true);
    private boolean inOutage;
    private long nodesSeenAt;

    /** @param clearTagged gives the changes that empty every cache which may have tags, on any node */
    public Partitions(int count, Supplier<List<Change>> clearTagged, Time time) {
        this.time = time;
        partitions = IntStream.range(0, count)
                .mapToObj(number -> new Partition(number, this, new EvictionBacklog(clearTagged), time))
                .toList();
    }

    public Partition of(int partition) {
        return partitions.get(partition);
    }

    public List<Partition> all() {
        return partitions;
    }

    synchronized void silenceChanged() {
        nodeSilentSince =
                partitions.stream().mapToLong(Partition::nodeSilentSince).max().orElseThrow();
    }

    /** The latest time at which another node fell silent in any partition, or {@link #NOBODY_IS_SILENT}. */
    public long nodeSilentSince() {
        return nodeSilentSince;
    }

    /** A failed command changes no state. It only brings the next heartbeat forward, which finds out why it failed. */
    public void commandFailed(Throwable cause) {
        log.debug("A Redis command failed", cause);
        hurryHeartbeat();
    }

    public void hurryHeartbeat() {
        wantsHeartbeat.set(true);
    }

    /** Returns true once after {@link #hurryHeartbeat}. */
    public boolean wantsHeartbeat() {
        return wantsHeartbeat.get() && wantsHeartbeat.getAndSet(false);
    }

    synchronized void wentOut(Throwable cause) {
        if (inOutage) {
            return;
        }
        inOutage = true;
        outages = outages + 1;
        String reason = NestedExceptionUtils.getMostSpecificCause(cause).toString();
        String warning = partitions.size() == 1
                ? "Redis is out (" + reason + "). This node caches alone, within its share of each budget, and"
                        + " will replay its evictions."
                : "Redis is out for some or all of the cluster's slots (" + reason
                        + "). This node caches the keys of those slots alone, and will replay their evictions.";
        warnings = warnings.thenApply(goesOn -> {
            if (goesOn) {
                log.warn(warning);
            }
            return goesOn;
        });
    }

    /** Holds back the warning of an outage until it is known whether the node goes on. If not, start-up gives the cause. */
    public synchronized void warnOnlyIf(CompletableFuture<Boolean> goesOn) {
        warnings = goesOn;
    }

    /** Logs before the last partition goes online, so that whoever sees the node up can find the line. */
    synchronized void comesBack(Runnable goOnline) {
        if (partitions.stream().filter(each -> each.state().isInOutage()).count() == 1) {
            inOutage = false;
            log.info("Redis is back. Evictions have been replayed, and entries are shared again.");
        }
        goOnline.run();
    }

    /** Reports how many nodes are in the roster of a partition that is online. */
    public synchronized void counted(int nodesSeen) {
        if (nodesSeen >= nodes || time.now() - nodesSeenAt > ROSTER_REFILL) {
            nodes = Math.max(1, nodesSeen);
            nodesSeenAt = time.now();
        }
    }

    /** Takes every partition offline on purpose. */
    public void stop() {
        partitions.forEach(Partition::stop);
    }

    public Backend.ConnectionState reportedState() {
        List<Backend.ConnectionState> states =
                partitions.stream().map(Partition::reportedState).distinct().toList();
        if (states.size() == 1) {
            return states.get(0);
        }
        return states.contains(Backend.ConnectionState.DOWN)
                ? Backend.ConnectionState.PARTIAL
                : Backend.ConnectionState.RECOVERING;
    }

    /** Whether every partition is online. */
    public boolean isOnline() {
        return partitions.stream().allMatch(Partition::isOnline);
    }

    /** Whether any partition is reachable. */
    public boolean isReachable() {
        return partitions.stream().anyMatch(Partition::isReachable);
    }

    /** How many nodes the fleet had when this one last counted them. */
    public int nodes() {
        return nodes;
    }

    /** How many evictions await replay. A group counts once, though it may be in every partition's backlog. */
    public int backlog() {
        return (int) partitions.stream()
                .flatMap(partition -> partition.backlog().all().keySet().stream())
                .distinct()
                .count();
    }

    public long outages() {
        return outages;
    }
}
