package io.stampede.budget;

import io.stampede.concurrent.Futures;
import io.stampede.concurrent.SerialTask;
import io.stampede.concurrent.Time;
import io.stampede.policy.Limits;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A budget whose limit a {@link LimitController} finds. It hands out this node's share without asking Redis. In a fleet,
 * the heartbeat carries its {@link #report} and brings the answer.
 *
 * <p>Nobody has asked for this limit, so it gives way wherever it could do harm. A hung load does not count. If callers
 * queue and no load ends, twice as many may run, since the running loads may be waiting for the queued ones. And unless
 * the upstream is congested, a caller who has used half of {@code max-wait} runs, and a refresh may exceed the share.
 *
 * <p>The monitor covers the controller and all fields that change. The queue's monitor is taken inside it. Permits are
 * handed out outside it.
 */
public final class AutomaticBudget implements Budget {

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
    private final Set<AutomaticBudget> pressing;
    private final PermitQueue queue;
    private final SerialTask rounds = new SerialTask(this::grantPermits);
    private final LimitController controller = new LimitController();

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

    /**
     * Creates a budget that knows nothing of its upstream yet.
     *
     * @param pressing a concurrent set that all automatic budgets of this node share. Each is in it while its loads
     *     may be slowing those of the others.
     */
    public AutomaticBudget(Limits limits, Time time, Set<AutomaticBudget> pressing) {
        this.time = time;
        this.pressing = pressing;
        queue = new PermitQueue(
                new Limits(limits.concurrency(), null, limits.queue()), time, rounds::request, Watched::new);
        nextPoll = time.now();
        reportedAt = nextPoll - QUIET_REPORTS;
    }

    /** Notes the {@code max-wait} of a cache that uses this budget. The shortest counts. */
    public synchronized void expectMaxWait(Duration maxWait) {
        patience = Math.min(patience, maxWait.toNanos() / 2);
    }

    @Override
    public CompletableFuture<Optional<Permit>> acquire(long arrival) {
        Optional<Permit> free = queue.takeNow(allowed(), false);
        return free.isPresent() ? CompletableFuture.completedFuture(free) : queue.join(arrival);
    }

    @Override
    public CompletableFuture<Optional<Permit>> acquireSpare() {
        return takeOrRefuse(allowed(), false);
    }

    @Override
    public CompletableFuture<Optional<Permit>> acquireForRefresh() {
        return isKnownLimit() ? acquireSpare() : takeOrRefuse(allowed() + 2 * limit(), true);
    }

    private CompletableFuture<Optional<Permit>> takeOrRefuse(int most, boolean passesQueue) {
        Optional<Permit> permit = queue.takeNow(most, passesQueue);
        if (permit.isEmpty()) {
            refused();
        }
        return CompletableFuture.completedFuture(permit);
    }

    /** A refused request is demand too, or a node that only refreshes would never get a larger share. */
    private synchronized void refused() {
        observe(true);
        peakDemand = Math.max(peakDemand, 2 * queue.running());
    }

    private synchronized int allowed() {
        return Math.max(controller.share() + hung, stallAllowance);
    }

    private CompletableFuture<Void> grantPermits() {
        int room = room();
        if (queue.queued() > 0) {
            PermitQueue.Demand demand = queue.demand(room + 1);
            queue.grant(demand, Math.min(room, demand.size()));
            pollWhileCallersQueue();
        }
        return Futures.DONE;
    }

    private synchronized int room() {
        long now = observe(false);
        if (queue.queued() == 0) {
            return 0;
        }
        long typical = controller.typicalLoad();
        long stall = typical == 0 ? STALL_IF_UNKNOWN : Math.max(SHORTEST_STALL, LOAD_TIMES_PER_STALL * typical);
        if (loading > 0 && now - lastProgress >= stall) {
            // If loads are timing out, those that still run are too many already, so the doubling begins at the share.
            stallAllowance = lastLoadFailed ? 2 * allowed() : 2 * queue.running() - hung;
            lastProgress = now;
        }
        int overdue = controller.isSurelyCongested() ? 0 : queue.waitingSince(now - patience);
        return Math.max(overdue, allowed() - queue.running());
    }

    private void pollWhileCallersQueue() {
        synchronized (this) {
            long now = observe(false);
            if (queue.queued() == 0 || now - nextPoll < 0) {
                return;
            }
            nextPoll = now + POLL;
        }
        time.after(POLL, rounds::request);
    }

    /** Tells the controller of this node's loads, and returns the time. The caller holds the monitor. */
    private long observe(boolean refused) {
        long now = time.now();
        int running = Math.max(0, queue.running() - hung);
        int queued = queue.queued();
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
                reportedDemand, Math.max(0, queue.running() - hung), controller.takeUnreported(), controller.times());
    }

    /** Takes the fleet's answer to the last report. */
    public void heard(LoadTimes times, FleetDemand demand) {
        synchronized (this) {
            controller.heard(time.now(), times, demand);
        }
        rounds.request();
    }

    /** Notes how many nodes share the limit, and whether this one can hear from them. */
    public synchronized void fleetIs(int nodes, boolean online) {
        controller.fleetIs(nodes, online);
    }

    @Override
    public synchronized boolean isKnownLimit() {
        return controller.isCongested();
    }

    @Override
    public synchronized int limit() {
        return controller.limit();
    }

    @Override
    public int running() {
        return queue.running();
    }

    @Override
    public int queued() {
        return queue.queued();
    }

    /** A permit that tells the controller of its load. The budget's monitor covers its fields. */
    private final class Watched implements Permit {

        private final Permit permit;
        private LimitController.@Nullable Start start;
        private @Nullable Ending ending;
        private boolean lent;
        private boolean released;

        Watched(Permit permit) {
            this.permit = permit;
            synchronized (AutomaticBudget.this) {
                lastProgress = observe(false);
            }
        }

        @Override
        public void loadBegins() {
            synchronized (AutomaticBudget.this) {
                if (start == null && !released) {
                    observe(false);
                    start = controller.loadBegins();
                    loading++;
                }
            }
        }

        @Override
        public void loadEnded(Ending how) {
            synchronized (AutomaticBudget.this) {
                if (start == null || ending != null || released) {
                    return;
                }
                ending = how;
                lastLoadFailed = how == Ending.FAILED;
                hung += how == Ending.HUNG ? 1 : 0;
                observe(false);
                boolean othersPress = pressing.size() > (pressing.contains(AutomaticBudget.this) ? 1 : 0);
                controller.loadEnded(start, lent ? Ending.INCONCLUSIVE : how, othersPress);
            }
        }

        /** The lender waits for connections that queued callers hold, so its time shows our queue and not the upstream. */
        @Override
        public Permit borrowed() {
            synchronized (AutomaticBudget.this) {
                lent = true;
            }
            return new Watched(() -> {});
        }

        @Override
        public void release() {
            synchronized (AutomaticBudget.this) {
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
