package io.stampede.budget;

import io.stampede.budget.Budget.Ending;
import java.time.Duration;

/**
 * One node's knowledge of an automatic limit: the fleet's {@link LoadTimes} as last heard with this node's newer loads
 * added, the {@link FoundLimit} that follows from them, and this node's share of it. The limit can therefore grow between
 * two heartbeats, and goes on adapting without any.
 *
 * <p>This class is pure: it has no clock, thread or lock. {@link AutomaticLimit} calls it under its own monitor.
 */
final class LimitController {

    /** How long the other nodes' demand is believed. Redis keeps a report for as long. */
    private static final long DEMAND_LIFE = Duration.ofSeconds(3).toNanos();

    /** For so long after its callers last queued, a limit may still be one of several that crowd an upstream. */
    private static final long PRESSURE_LIFE = Duration.ofMinutes(1).toNanos();

    /** The upstream counts as congested until it was so for less than this share of about the last 64 loads. */
    private static final double CONGESTED_SHARE = 0.05;

    /** A few unlucky loads can look like congestion. With a sigma of 0.7, it is certain after about 75 more. */
    private static final double LOADS_PER_VARIANCE = 150;

    /** A load belongs to the level at which it began, unless the mean concurrency beside it was this much higher. */
    private static final double OVERTAKEN = 1.25;

    /** The weight of a load at the floor while other caches are pressing. */
    private static final double CROWDED_WEIGHT = 0.125;

    /** A load that has begun, with the concurrency at that time and the value of {@link #loadNanos}. */
    record Start(long at, double concurrency, double loadNanos) {}

    private LoadTimes times = LoadTimes.EMPTY;
    private LoadTimes unreported = LoadTimes.EMPTY;
    private FoundLimit found = FoundLimit.of(times, false);
    private FleetDemand fleet = FleetDemand.NONE;
    private long heardAt;

    /**
     * Whether this node's demand has only just passed an even share. A burst often reaches all nodes at once, so it keeps to
     * that share until the others have had a heartbeat in which to report theirs.
     */
    private boolean firstClaim;

    private int nodes = 1;
    private boolean offline;

    /** The share of recent loads that ended while the upstream was congested. */
    private double congestedShare;

    /** An estimate of the fleet's loads since the upstream became congested. */
    private double congestedLoads;

    private boolean queueing;
    private long pressedUntil = Long.MIN_VALUE;
    private boolean crowded;
    private double concurrency;
    private long observedAt;

    /** The fleet's concurrency, summed over time. Its growth during a load gives the mean concurrency for that load. */
    private double loadNanos;

    int limit() {
        return found.loads();
    }

    int share() {
        int share = fleet.share(limit(), nodes);
        return firstClaim ? Math.min(share, evenShare()) : share;
    }

    private int evenShare() {
        return FleetDemand.NONE.share(limit(), nodes);
    }

    /** Whether the upstream is congested, or was for much of the recent past. Trying a higher level does not end that. */
    boolean isCongested() {
        return found.congested() || congestedShare > CONGESTED_SHARE;
    }

    /** Whether the congestion has lasted too long to be chance, or loads have failed. Only then may callers time out for it. */
    boolean isSurelyCongested() {
        return isCongested()
                && (congestedLoads >= LOADS_PER_VARIANCE * times.variance(0)
                        || times.upTo(times.levels()).failures() >= LoadTimes.FLOOR);
    }

    /** Whether this limit's loads are above the floor and want more, so that they may be slowing another cache's. */
    boolean isPressing() {
        return LoadTimes.levelOf(concurrency) > 0 && (observedAt < pressedUntil || isCongested());
    }

    /** The usual time of a load in nanoseconds, or 0 if it is not known. */
    long typicalLoad() {
        return found.typicalNanos();
    }

    /**
     * Notes this node's loads, and estimates the fleet's. Reports lag behind a growing limit, so a node whose callers
     * queue assumes that the others use their shares as fully as it uses its own.
     */
    void observe(long now, int running, boolean callersQueue) {
        if (now - heardAt > DEMAND_LIFE) {
            fleet = FleetDemand.NONE;
        }
        loadNanos += concurrency * (double) (now - observedAt);
        observedAt = now;
        queueing = callersQueue;
        pressedUntil = callersQueue ? now + PRESSURE_LIFE : pressedUntil;
        double reported = offline ? (double) running * nodes : (double) (running + fleet.runningElsewhere());
        concurrency = callersQueue ? Math.max(reported, limit() * Math.min(1, (double) running / share())) : reported;
    }

    Start loadBegins() {
        return new Start(observedAt, concurrency, loadNanos);
    }

    /**
     * Learns from a load that ended at the time last observed.
     *
     * @param othersPress whether another of this node's limits {@linkplain #isPressing is pressing}
     */
    void loadEnded(Start start, Ending ending, boolean othersPress) {
        if (ending == Ending.INCONCLUSIVE) {
            return;
        }
        crowded = othersPress;
        long took = Math.max(1, observedAt - start.at);
        double meanConcurrency = (loadNanos - start.loadNanos) / (double) took;
        int level = LoadTimes.levelOf(Math.max(start.concurrency, meanConcurrency / OVERTAKEN));
        // The other cache may use the same upstream. If the delay that it causes passed for this cache's time without
        // congestion, each would raise its limit in turn.
        boolean suspect =
                othersPress && level == 0 && times.levels() > 1 && times.row(0).loads() > 3;
        double weight = suspect ? CROWDED_WEIGHT : 1;
        LoadTimes load = LoadTimes.ofLoad(level, took, ending != Ending.RETURNED, weight);
        if (queueing && found.congested()) {
            // While the limit holds callers back, the other levels fade, so that they are measured again.
            load = load.then(
                    times.ageing(1 - weight / loadsToFade(level), other -> other != level && (other > 0 || !crowded)));
        }
        unreported = unreported.then(load);
        learn(times.then(load));
        congestedShare += ((found.congested() ? 1 : 0) - congestedShare) / 64;
        congestedLoads = isCongested() ? congestedLoads + nodes : 0;
    }

    /** This is 32 load times, and fewer near the floor, where a wrong limit does the most harm. */
    private static double loadsToFade(int level) {
        return 32.0 * LoadTimes.concurrencyOf(level) / (1 << Math.max(0, 3 - level));
    }

    private void learn(LoadTimes table) {
        times = table;
        found = FoundLimit.of(table, crowded);
    }

    LoadTimes times() {
        return times;
    }

    boolean hasUnreported() {
        return !unreported.isEmpty();
    }

    /** The loads since the last call. If their report is lost, the fleet does without them. */
    LoadTimes takeUnreported() {
        LoadTimes taken = unreported;
        unreported = LoadTimes.EMPTY;
        return taken;
    }

    /** Takes the answer to a report. The fleet's table includes the reported loads, but none that ended since. */
    void heard(long now, LoadTimes fleetTimes, FleetDemand demand) {
        heardAt = now;
        firstClaim = fleet.own() <= evenShare() && demand.own() > evenShare();
        fleet = demand;
        if (!fleetTimes.isEmpty()) {
            learn(fleetTimes.then(unreported));
        }
    }

    /** A node that is offline keeps to an even share. */
    void fleetIs(int nodeCount, boolean online) {
        nodes = nodeCount;
        offline = !online;
        if (offline) {
            fleet = FleetDemand.NONE;
        }
    }
}
