package io.stampede.core.budget;

import io.stampede.core.budget.Budget.Ending;
import io.stampede.core.budget.Budget.Permit;
import io.stampede.core.concurrent.Time;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Tells a {@link Budget} how many loads may run on this node: its share of the limit that a {@link LimitController} finds.
 * It never waits for Redis. In a fleet, the heartbeat carries its {@link #report} and brings the answer.
 *
 * <p>The monitor covers the controller and all fields that change. The queue's monitor is taken inside it. Permits are
 * handed out outside it.
 */
public final class AutomaticLimit {

    private static final long POLL = Duration.ofMillis(50).toNanos();

    /** A limit that holds no caller back is reported only this often. */
    private static final long QUIET_REPORTS = Duration.ofSeconds(1).toNanos();

    /** How long the other nodes' reports are believed. Redis keeps one for as long. */
    private static final long REPORT_LIFE = Duration.ofSeconds(3).toNanos();

    /**
     * What a node tells the fleet.
     *
     * @param demand the most loads that ran or waited at once since the last report
     */
    public record Report(int demand, LimitDecision decision, Votes votes) {}

    private final Time time;
    private final Budget budget;
    private final LimitController controller;

    private FleetDemand fleet = FleetDemand.NONE;
    private int nodes = 1;
    private long heardAt;

    /**
     * Whether this node's demand has only just passed an even share. A burst often reaches all nodes at once, so it keeps to
     * that share until the others have had a heartbeat in which to report theirs.
     */
    private boolean firstClaim;

    private long halfOfMaxWait = Long.MAX_VALUE / 2;
    private long refusedAt;
    private int hung;

    /** The permits that have been handed out, and whose load has yet to begin or to end. */
    private int inUse;

    private long nextPoll;
    private int peakDemand;
    private int reportedDemand;
    private long reportedAt;
    private boolean heldBack;

    AutomaticLimit(Budget budget, Time time) {
        this.budget = budget;
        this.time = time;
        nextPoll = time.now();
        reportedAt = refusedAt = nextPoll - QUIET_REPORTS;
        controller = new LimitController(this::share, nextPoll);
    }

    /** Notes the {@code max-wait} of a cache that uses this budget. The shortest counts. */
    public synchronized void expectMaxWait(Duration maxWait) {
        halfOfMaxWait = Math.min(halfOfMaxWait, maxWait.toNanos() / 2);
    }

    /** Wraps each permit as it is handed out, to hear when its load begins, how it ends and when it is released. */
    synchronized Permit watch(Permit permit) {
        Permit watched = new MeasuredPermit(permit);
        inUse++;
        return watched;
    }

    /** A refused request is demand too, or a node that only refreshes would never get a larger share. */
    synchronized void refusedSpare() {
        refusedAt = observe();
        heldBack = true;
        peakDemand = Math.max(peakDemand, 2 * budget.running());
    }

    /** How many loads may run on this node while nobody queues. Every request for a permit asks this. */
    synchronized int allowed() {
        return share() + hung + controller.extraPlaces();
    }

    /**
     * How many loads may run on this node now. Every round asks this, and so does every release of a permit. If all that
     * it allows is granted and callers still queue, another round follows at once. Beside a rate, callers may queue although
     * this limit has room. No caller times out for a limit that has merely not grown yet.
     *
     * @param oldestArrival when the first caller in the queue began their call, if anybody queues
     */
    synchronized int allowed(int running, int queued, long oldestArrival) {
        long now = observe();
        if (queued > 0 && now - nextPoll >= 0) {
            nextPoll = now + POLL;
            time.after(POLL, budget::requestRound);
        }
        boolean overdue = queued > 0 && now - oldestArrival > halfOfMaxWait && !isCongested();
        return Math.max(allowed(), overdue ? running + 1 : 0);
    }

    private int share() {
        int share = fleet.share(limit(), nodes);
        return firstClaim ? Math.min(share, evenShare()) : share;
    }

    private int evenShare() {
        return FleetDemand.NONE.share(limit(), nodes);
    }

    /** Lets the controller review its trial, and returns the time. The caller holds the monitor. */
    private long observe() {
        long now = time.now();
        if (now - heardAt > REPORT_LIFE) {
            forgetFleet(now);
        }
        int queued = budget.queued();
        int demand = Math.max(0, budget.running() - hung) + queued;
        controller.review(now, demand, queued > 0 || now - refusedAt < QUIET_REPORTS, nodes);
        peakDemand = Math.max(peakDemand, demand);
        heldBack |= queued > 0;
        return now;
    }

    private void forgetFleet(long now) {
        fleet = FleetDemand.NONE;
        controller.heard(now, controller.decision(), Votes.NONE);
    }

    /** Whether this node has something to tell the fleet. That is never so for a limit that is not in use. */
    public synchronized boolean wantsToReport() {
        boolean urgent = heldBack || reportedDemand > share();
        return (peakDemand > 0 || reportedDemand > 0) && (urgent || time.now() - reportedAt >= QUIET_REPORTS);
    }

    public synchronized Report report() {
        reportedAt = observe();
        reportedDemand = peakDemand;
        peakDemand = 0;
        heldBack = false;
        observe();
        return new Report(reportedDemand, controller.decision(), controller.votes(reportedAt));
    }

    /** Takes the fleet's answer to the last report: its decision, the other nodes' votes on that, and their demand. */
    public void heard(LimitDecision decision, Votes votes, FleetDemand demand) {
        synchronized (this) {
            heardAt = time.now();
            firstClaim = fleet.own() <= evenShare() && demand.own() > evenShare();
            fleet = demand;
            controller.heard(heardAt, decision, votes);
        }
        budget.requestRound();
    }

    /** Notes how many nodes share the limit. A node that cannot hear from them keeps to an even share. */
    public synchronized void fleetIs(int nodeCount, boolean online) {
        nodes = nodeCount;
        if (!online) {
            forgetFleet(time.now());
        }
    }

    /** Whether, within the last minute, this node has used a limit that was lowered because that made loads better. */
    public synchronized boolean isCongested() {
        return controller.wasCongestedLately(time.now());
    }

    /** The limit of all nodes together. */
    synchronized int limit() {
        return controller.decision().limit();
    }

    /** A permit that tells the controller of its load. The limit's monitor covers its fields. */
    private final class MeasuredPermit implements Permit {

        private final Permit permit;
        private final int grantedUnder = limit();
        private @Nullable TimedLoad load;
        private boolean hangs;
        private boolean released;

        MeasuredPermit(Permit permit) {
            this.permit = permit;
        }

        @Override
        public void loadBegins() {
            synchronized (AutomaticLimit.this) {
                if (load == null && !released) {
                    load = controller.loadBegins(observe(), inUse, grantedUnder);
                }
            }
        }

        @Override
        public void loadEnded(Ending how) {
            synchronized (AutomaticLimit.this) {
                if (load != null && !load.hasEnded()) {
                    hangs = how == Ending.HUNG;
                    hung += hangs ? 1 : 0;
                    inUse--;
                    controller.loadEnded(load, time.now(), hangs || how == Ending.FAILED);
                    observe();
                }
            }
        }

        @Override
        public void release() {
            synchronized (AutomaticLimit.this) {
                loadEnded(Ending.RETURNED);
                hung -= hangs && !released ? 1 : 0;
                inUse -= load == null && !released ? 1 : 0;
                released = true;
            }
            permit.release();
        }
    }
}
