package io.stampede.redis.partition;

import io.stampede.core.concurrent.Time;
import io.stampede.core.store.Backend;
import io.stampede.core.store.Change;
import io.stampede.redis.protocol.KeyLayout;
import java.time.Duration;
import java.util.List;

/**
 * This node's state for one partition of the {@link KeyLayout}: its phase, its server's clock, whether its commands
 * have stalled, and the evictions that it may lack. Only heartbeats decide that it is out. It sends nothing itself.
 *
 * <pre>
 * STOPPED  --heartbeat answered--&gt;   JOINING     --backlog replayed--&gt;                      ONLINE
 * ONLINE   --an eviction is lost--&gt;  REPLAYING   --backlog replayed--&gt;                      ONLINE
 * ONLINE   --two heartbeats fail--&gt;  OUTAGE
 * OUTAGE   --heartbeat answered--&gt;   RECOVERING  --backlog replayed, and a second passed--&gt; ONLINE
 * </pre>
 *
 * One failed heartbeat is enough for an outage unless the partition was {@code ONLINE} or {@code REPLAYING}. In every
 * phase but {@code ONLINE} the partition is <em>offline</em>: reads and loads of its keys do without Redis.
 *
 * <p>The monitor covers all changes of phase. It makes two steps atomic: adding to the backlog and going offline, and
 * finding the backlog empty and going online. Otherwise the node could be online with an eviction unsent, and read back
 * the evicted value. The monitors of the backlog and of {@link Partitions} are taken inside it. Reading takes no lock.
 */
public final class Partition {

    /** Where the partition stands, and what the endpoint reports for that. */
    public enum Phase {
        /** The node has not started yet, or has left the fleet on purpose. */
        STOPPED(Backend.ConnectionState.DOWN),
        /** Redis has answered the first heartbeat since the start, and earlier evictions are being replayed. */
        JOINING(Backend.ConnectionState.RECOVERING),
        /** Reads and loads go through Redis. */
        ONLINE(Backend.ConnectionState.UP),
        /** An eviction may not have reached Redis, so the node could read back what it has evicted. */
        REPLAYING(Backend.ConnectionState.RECOVERING),
        /** Redis does not answer, or refuses to write. Only heartbeats are tried. */
        OUTAGE(Backend.ConnectionState.DOWN),
        /** Redis is back, but may hold values that a node evicted in the outage, until all have replayed theirs. */
        RECOVERING(Backend.ConnectionState.RECOVERING);

        private final Backend.ConnectionState reported;

        Phase(Backend.ConnectionState reported) {
            this.reported = reported;
        }
    }

    /**
     * A phase and its epoch, which always change together.
     *
     * @param epoch grows whenever the partition goes online or offline. What a node loaded offline is good for that
     *     epoch only, because the node receives no evictions for it.
     */
    public record PartitionState(Phase phase, long epoch) {

        public boolean isOnline() {
            return phase == Phase.ONLINE;
        }

        boolean isInOutage() {
            return phase == Phase.OUTAGE || phase == Phase.RECOVERING;
        }

        private PartitionState movedTo(Phase next) {
            return new PartitionState(next, isOnline() == (next == Phase.ONLINE) ? epoch : epoch + 1);
        }
    }

    private static final int FAILED_HEARTBEATS_TO_OUTAGE = 2;

    /** How long the other nodes get to replay their evictions after an outage. */
    private static final long RECOVERY = Duration.ofSeconds(1).toNanos();

    private final int number;
    private final ServerClock clock = new ServerClock();
    private final Stall stall = new Stall();
    private final RecentEvictions recent = new RecentEvictions();
    private final EvictionBacklog backlog;
    private final Partitions node;
    private final Time time;
    private volatile PartitionState state = new PartitionState(Phase.STOPPED, 0);
    private volatile long recoveredAt = Long.MIN_VALUE;
    private volatile long resumedAt = Long.MIN_VALUE;
    private volatile int failedHeartbeats;
    private volatile long nodeSilentSince = Partitions.NOBODY_IS_SILENT;
    private long recoveringSince;

    Partition(int number, Partitions node, EvictionBacklog backlog, Time time) {
        this.backlog = backlog;
        this.number = number;
        this.node = node;
        this.time = time;
    }

    public int number() {
        return number;
    }

    /** The clock of the server that holds the partition. In a cluster the servers' clocks may differ. */
    public ServerClock clock() {
        return clock;
    }

    public Stall stall() {
        return stall;
    }

    /**
     * Whether a command has timed out here, and nothing has been answered since. A caller who has waited once should
     * not then wait for another command.
     */
    public boolean isStalled() {
        return stall.isStalled();
    }

    public RecentEvictions recent() {
        return recent;
    }

    public EvictionBacklog backlog() {
        return backlog;
    }

    public boolean hasBacklog() {
        return backlog.size() > 0;
    }

    /** Keeps evictions that may not have reached Redis. The partition is offline until they have been replayed. */
    public synchronized void addToBacklog(List<Change> changes, Throwable cause) {
        changes.forEach(backlog::add);
        goOffline(cause);
    }

    /** Records when another node last fell silent here and has not come back, or that nobody is silent. */
    public void nodeFellSilentAt(long instant) {
        nodeSilentSince = instant;
        node.silenceChanged();
    }

    long nodeSilentSince() {
        return nodeSilentSince;
    }

    /** Goes offline without an outage, until the next {@link #backlogReplayed} that counts. */
    public synchronized void goOffline(Throwable cause) {
        if (isOnline()) {
            moveTo(Phase.REPLAYING);
            node.commandFailed(cause);
        }
    }

    /** Reports a failed heartbeat, and returns whether that means an outage. */
    public synchronized boolean heartbeatFailed(Throwable cause) {
        failedHeartbeats = Math.min(failedHeartbeats + 1, FAILED_HEARTBEATS_TO_OUTAGE);
        if (failedHeartbeats < FAILED_HEARTBEATS_TO_OUTAGE && (isOnline() || state.phase == Phase.REPLAYING)) {
            return false;
        }
        moveTo(Phase.OUTAGE);
        node.wentOut(cause);
        return true;
    }

    /** Reports that Redis has answered a heartbeat, so that evictions are worth sending again. */
    public synchronized void heartbeatAnswered() {
        resumedAt = missedHeartbeat() ? time.now() : resumedAt;
        failedHeartbeats = 0;
        if (state.phase == Phase.STOPPED) {
            moveTo(Phase.JOINING);
        } else if (state.phase == Phase.OUTAGE) {
            moveTo(Phase.RECOVERING);
            recoveringSince = time.now();
        }
    }

    /** Reports the end of a replay. It counts only if the backlog is empty, and Redis answers the heartbeats. */
    public synchronized void backlogReplayed() {
        if (hasBacklog()) {
            return;
        }
        if (state.phase == Phase.JOINING || state.phase == Phase.REPLAYING) {
            moveTo(Phase.ONLINE);
        } else if (state.phase == Phase.RECOVERING && time.now() - recoveringSince >= RECOVERY) {
            recoveredAt = time.now();
            node.comesBack(() -> moveTo(Phase.ONLINE));
        }
    }

    /** Goes offline on purpose. An outage stays one, so that a restarted node still waits for the others' replays. */
    synchronized void stop() {
        moveTo(state.isInOutage() ? Phase.OUTAGE : Phase.STOPPED);
    }

    private void moveTo(Phase next) {
        state = state.movedTo(next);
    }

    public PartitionState state() {
        return state;
    }

    Backend.ConnectionState reportedState() {
        return state.phase.reported;
    }

    public boolean isOnline() {
        return state.isOnline();
    }

    /** Whether evictions and lease renewals are worth sending, which they may be while the partition is offline. */
    public boolean isReachable() {
        return reportedState() != Backend.ConnectionState.DOWN;
    }

    /** Whether the latest heartbeat failed. */
    public boolean missedHeartbeat() {
        return failedHeartbeats > 0;
    }

    /** Whether Redis had stalled, and has answered a heartbeat again since this time. */
    public boolean resumedSince(long instant) {
        return resumedAt > instant;
    }

    /** Whether an outage ended less than so many nanoseconds ago. */
    public boolean recoveredWithin(long nanos) {
        return recoveredAt > time.now() - nanos;
    }

    /** How many nodes the fleet had when this one last counted them, in any partition. */
    public int nodes() {
        return node.nodes();
    }
}
