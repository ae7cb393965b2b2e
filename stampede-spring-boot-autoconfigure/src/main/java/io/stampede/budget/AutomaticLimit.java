package io.stampede.budget;

import io.stampede.budget.Budget.Ending;
import io.stampede.budget.Budget.Permit;
import io.stampede.concurrent.Time;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Tells a {@link Budget} how many loads may run, as a {@link LimitController} finds. It never waits for Redis. In a fleet,
 * the heartbeat carries its {@link #report} and brings the answer.
 *
 * <p>Nobody has asked for this limit, so it gives way wherever it could do harm. A hung load does not count. If callers
 * queue and no load ends, twice as many may run, since the running loads may be waiting for the queued ones. And unless
 * the upstream is congested, a caller who has used half of {@code max-wait} runs, and a refresh may exceed the share.
 *
 * <p>The monitor covers the controller and all fields that change. The queue's monitor is taken inside it. Permits are
 * handed out outside it.
 */
public final class AutomaticLimit {

    private static final long POLL = Duration.ofMillis(50).toNanos();
    private static final long SHORTEST_STALL = Duration.ofSeconds(1).toNanos();
    private static final long STALL_IF_UNKNOWN = Duration.ofSeconds(2).toNanos();
    private static final int LOAD_TIMES_PER_STALL = 4;

    /** A limit that holds no caller back is reported only this often. */
    private static final long QUIET_REPORTS = Duration.ofSeconds(1).toNanos();

    /**
     * What a node tells the fleet.
     *
     * @param demand the most loads that ran or waited at once since the last report
     * @param newest the loads that ended since then
     * @param known all that the node knows, for a Redis that has lost the fleet's table
     */
    public record Report(int demand, int running, LoadTimes newest, LoadTimes known) {}

    private final Time time;
    private final Budget budget;
    private final LimitController controller = new LimitController();

    private Set<AutomaticLimit> pressing = new HashSet<>();
    private long patience = Long.MAX_VALUE / 2;
    private int loading;
    private int hung;

    /** When a permit was last granted or released, or a stall last allowed more. */
    private long lastProgress;

    /** How many loads may run because of a stall. It is 0 again as soon as one ends. */
    private int stallAllowance;

    private boolean lastLoadFailed;
    private long nextPoll;
    private int peakDemand;
    private int reportedDemand;
    private long reportedAt;
    private boolean heldBack;

    AutomaticLimit(Budget budget, Time time) {
        this.budget = budget;
        this.time = time;
        nextPoll = time.now();
        reportedAt = nextPoll - QUIET_REPORTS;
    }

    /** Takes the concurrent set that all limits of this node share. Each is in it while it may be slowing the others. */
    public synchronized void standsBeside(Set<AutomaticLimit> pressing) {
        this.pressing = pressing;
    }

    /** Notes the {@code max-wait} of a cache that uses this budget. The shortest counts. */
    public synchronized void expectMaxWait(Duration maxWait) {
        patience = Math.min(patience, maxWait.toNanos() / 2);
    }

    /** Wraps each permit as it is handed out, to hear when its load begins, how it ends and when it is released. */
    Permit watch(Permit permit) {
        return new Watched(permit);
    }

    /** A refused request is demand too, or a node that only refreshes would never get a larger share. */
    synchronized void refusedSpare() {
        observe(true);
        peakDemand = Math.max(peakDemand, 2 * budget.running());
    }

    /** How many loads may run on this node while nobody queues. Every request for a permit asks this. */
    synchronized int allowed() {
        return Math.max(controller.share() + hung, stallAllowance);
    }

    /**
     * How many loads may run on this node now. Every round asks this, and so does every release of a permit. If all that
     * it allows is granted and callers still queue, another round follows at once. Beside a rate, callers may queue although
     * this limit has room. Callers who hold a connection run whatever the answer.
     *
     * @param oldestArrival when the first caller in the queue began their call, if anybody queues
     */
    synchronized int allowed(int running, int queued, long oldestArrival) {
        long now = observe(false);
        if (queued == 0) {
            return allowed();
        }
        if (now - nextPoll >= 0) {
            nextPoll = now + POLL;
            time.after(POLL, budget::requestRound);
        }
        long typical = controller.typicalLoad();
        long stall = typical == 0 ? STALL_IF_UNKNOWN : Math.max(SHORTEST_STALL, LOAD_TIMES_PER_STALL * typical);
        if (loading > 0 && now - lastProgress >= stall) {
            // If loads are timing out, those that still run are too many already, so the doubling begins at the share.
            stallAllowance = lastLoadFailed ? 2 * allowed() : 2 * budget.running() - hung;
            lastProgress = now;
        }
        boolean overdue = !controller.isSurelyCongested() && now - oldestArrival > patience;
        return Math.max(allowed(), overdue ? running + 1 : 0);
    }

    /** Tells the controller of this node's loads, and returns the time. The caller holds the monitor. */
    private long observe(boolean refused) {
        long now = time.now();
        int running = Math.max(0, budget.running() - hung);
        int queued = budget.queued();
        controller.observe(now, running, refused || queued > 0);
        peakDemand = Math.max(peakDemand, running + queued);
        heldBack |= refused || queued > 0;
        if (running > 0 && controller.isPressing()) {
            pressing.add(this);
        } else {
            pressing.remove(this);
        }
        return now;
    }

    /** Whether this node has something to tell the fleet. That is never so for a limit that is not in use. */
    public synchronized boolean wantsToReport() {
        boolean inUse = peakDemand > 0 || reportedDemand > 0 || controller.hasUnreported();
        boolean urgent = heldBack || reportedDemand > controller.share();
        return inUse && (urgent || time.now() - reportedAt >= QUIET_REPORTS);
    }

    public synchronized Report report() {
        reportedAt = observe(false);
        reportedDemand = peakDemand;
        peakDemand = 0;
        heldBack = false;
        observe(false);
        return new Report(
                reportedDemand, Math.max(0, budget.running() - hung), controller.takeUnreported(), controller.times());
    }

    /** Takes the fleet's answer to the last report. */
    public void heard(LoadTimes times, FleetDemand demand) {
        synchronized (this) {
            controller.heard(time.now(), times, demand);
        }
        budget.requestRound();
    }

    /** Notes how many nodes share the limit, and whether this one can hear from them. */
    public synchronized void fleetIs(int nodes, boolean online) {
        controller.fleetIs(nodes, online);
    }

    /** Whether loads have lately shown that the upstream can take no more. */
    public synchronized boolean isCongested() {
        return controller.isCongested();
    }

    /** The limit of all nodes together. */
    synchronized int limit() {
        return controller.limit();
    }

    /** A permit that tells the controller of its load. The budget's monitor covers its fields. */
    private final class Watched implements Permit {

        private final Permit permit;
        private LimitController.@Nullable Start start;
        private @Nullable Ending ending;
        private boolean released;

        Watched(Permit permit) {
            this.permit = permit;
            synchronized (AutomaticLimit.this) {
                lastProgress = observe(false);
            }
        }

        @Override
        public void loadBegins() {
            synchronized (AutomaticLimit.this) {
                if (start == null && !released) {
                    observe(false);
                    start = controller.loadBegins();
                    loading++;
                }
            }
        }

        @Override
        public void loadEnded(Ending how) {
            synchronized (AutomaticLimit.this) {
                if (start == null || ending != null || released) {
                    return;
                }
                ending = how;
                lastLoadFailed = how == Ending.FAILED;
                hung += how == Ending.HUNG ? 1 : 0;
                observe(false);
                boolean othersPress = pressing.size() > (pressing.contains(AutomaticLimit.this) ? 1 : 0);
                controller.loadEnded(start, how, othersPress);
            }
        }

        @Override
        public void release() {
            synchronized (AutomaticLimit.this) {
                if (!released) {
                    released = true;
                    hung -= ending == Ending.HUNG ? 1 : 0;
                    if (start != null) {
                        loading--;
                        stallAllowance = 0;
                        lastProgress = time.now();
                    }
                }
            }
            permit.release();
        }
    }
}
