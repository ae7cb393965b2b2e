package io.stampede.redis.client;

import io.stampede.concurrent.Time;
import io.stampede.store.Backend;
import java.time.Duration;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.core.NestedExceptionUtils;

/**
 * Knows whether this node can rely on Redis. Commands and heartbeats report to it, and it sends nothing itself.
 *
 * <pre>
 * STOPPED  --heartbeat answered--&gt;   JOINING     --backlog replayed--&gt;                      ONLINE
 * ONLINE   --anything fails--&gt;       DEGRADED    --heartbeat succeeds--&gt;                    ONLINE
 * DEGRADED --two heartbeats fail--&gt;  OUTAGE
 * OUTAGE   --heartbeat answered--&gt;   RECOVERING  --backlog replayed, and a second passed--&gt; ONLINE
 * </pre>
 *
 * One failed heartbeat is enough for an outage unless the node was {@code ONLINE} or {@code DEGRADED}. In every phase
 * but {@code ONLINE} the node is <em>offline</em>: its reads and loads do without Redis.
 *
 * <p>The monitor covers all changes. Reading takes no lock.
 */
public final class RedisAvailability {

    /** Where the node stands, and what the endpoint reports for that. */
    public enum Phase {
        /** The node has not started yet, or has left the fleet on purpose. */
        STOPPED(Backend.State.DOWN),
        /** Redis has answered the first heartbeat since the start, and earlier evictions are being replayed. */
        JOINING(Backend.State.RECOVERING),
        /** Reads and loads go through Redis. */
        ONLINE(Backend.State.UP),
        /** A command has failed, and the heartbeats have not yet shown whether that is an outage. */
        DEGRADED(Backend.State.RECOVERING),
        /** Redis does not answer. Only heartbeats are tried. */
        OUTAGE(Backend.State.DOWN),
        /** Redis is back, but may hold values that a node evicted in the outage, until all have replayed theirs. */
        RECOVERING(Backend.State.RECOVERING);

        private final Backend.State reported;

        Phase(Backend.State reported) {
            this.reported = reported;
        }
    }

    /**
     * A phase and its epoch, which always change together.
     *
     * @param epoch grows whenever the node goes online or offline. What a node loaded offline is good for that epoch
     *     only, because the node receives no evictions for it.
     */
    public record State(Phase phase, long epoch) {

        public boolean isOnline() {
            return phase == Phase.ONLINE;
        }

        private boolean isInOutage() {
            return phase == Phase.OUTAGE || phase == Phase.RECOVERING;
        }

        private State movedTo(Phase next) {
            return new State(next, isOnline() == (next == Phase.ONLINE) ? epoch : epoch + 1);
        }
    }

    private static final Log log = LogFactory.getLog(RedisAvailability.class);
    private static final int FAILED_HEARTBEATS_TO_OUTAGE = 2;

    /** How long the other nodes get to replay their evictions after an outage. */
    private static final long RECOVERY = Duration.ofSeconds(1).toNanos();

    /**
     * How long a smaller count of nodes is disbelieved. If Redis loses the roster, the nodes enter it again one by one,
     * and a share of a budget that was worked out meanwhile would be too large.
     */
    private static final long ROSTER_REFILL = Duration.ofSeconds(2).toNanos();

    private static final long QUIET_AFTER_WARNING = Duration.ofMinutes(1).toNanos();

    private final Time time;
    private volatile State state = new State(Phase.STOPPED, 0);
    private volatile int nodes = 1;
    private volatile long outages;
    private volatile long recoveredAt = Long.MIN_VALUE;
    private int failedHeartbeats;
    private long recoveringSince;
    private long nodesSeenAt;
    private long nextWarning = Long.MIN_VALUE;
    private String lastFailure = "";

    public RedisAvailability(Time time) {
        this.time = time;
    }

    /** Reports that a command has failed. */
    public synchronized void goOffline(Throwable cause) {
        if (isOnline()) {
            lastFailure = describe(cause);
            moveTo(Phase.DEGRADED);
        }
    }

    /** Reports a failed heartbeat, and returns whether that means an outage. */
    public synchronized boolean heartbeatFailed(Throwable cause) {
        goOffline(cause);
        if (++failedHeartbeats < FAILED_HEARTBEATS_TO_OUTAGE && isDegraded()) {
            return false;
        }
        boolean begins = !state.isInOutage();
        moveTo(Phase.OUTAGE);
        if (begins) {
            outages = outages + 1;
            log.warn("Redis is out (" + describe(cause) + "). This node caches alone, within its share of each"
                    + " budget, and will replay its evictions.");
        }
        return true;
    }

    /** Reports that Redis has answered a heartbeat, so that evictions are worth sending again. */
    public synchronized void heartbeatAnswered() {
        if (state.phase == Phase.STOPPED) {
            moveTo(Phase.JOINING);
        } else if (state.phase == Phase.OUTAGE) {
            moveTo(Phase.RECOVERING);
            recoveringSince = time.now();
        }
    }

    /** Reports that Redis has answered a heartbeat, and that no eviction is left to replay. */
    public synchronized void heartbeatSucceeded(int nodesSeen) {
        failedHeartbeats = 0;
        if (state.isInOutage()) {
            if (time.now() - recoveringSince < RECOVERY) {
                return;
            }
            recoveredAt = time.now();
            log.info("Redis is back. Evictions have been replayed, and entries are shared again.");
        } else if (isDegraded() && time.now() >= nextWarning) {
            nextWarning = time.now() + QUIET_AFTER_WARNING;
            log.info("A Redis command failed (" + lastFailure + "), so this node cached alone for a moment.");
        }
        if (nodesSeen >= nodes || time.now() - nodesSeenAt > ROSTER_REFILL) {
            nodes = Math.max(1, nodesSeen);
            nodesSeenAt = time.now();
        }
        moveTo(Phase.ONLINE);
    }

    /** Goes offline on purpose. An outage stays one, so that a restarted node still waits for the others' replays. */
    public synchronized void stop() {
        moveTo(state.isInOutage() ? Phase.OUTAGE : Phase.STOPPED);
    }

    private synchronized void moveTo(Phase next) {
        state = state.movedTo(next);
    }

    private static String describe(Throwable cause) {
        return NestedExceptionUtils.getMostSpecificCause(cause).toString();
    }

    public State state() {
        return state;
    }

    public Backend.State reportedState() {
        return state.phase.reported;
    }

    public boolean isOnline() {
        return state.isOnline();
    }

    public boolean isDegraded() {
        return state.phase == Phase.DEGRADED;
    }

    /** Whether evictions and lease renewals are worth sending, which they may be while the node is offline. */
    public boolean isReachable() {
        return reportedState() != Backend.State.DOWN;
    }

    /** Whether an outage ended less than so many nanoseconds ago. */
    public boolean recoveredWithin(long nanos) {
        return recoveredAt > time.now() - nanos;
    }

    /** How many nodes the fleet had when this one was last online. */
    public int nodes() {
        return nodes;
    }

    public long outages() {
        return outages;
    }
}
