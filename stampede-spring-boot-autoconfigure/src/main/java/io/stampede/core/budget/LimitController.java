package io.stampede.core.budget;

import io.stampede.core.budget.LimitDecision.Step;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntSupplier;

/**
 * Runs the trials of an automatic limit on one node. It picks the loads for the trial of the present {@link LimitDecision},
 * adds their {@link Votes} to the other nodes', and takes the next decision as soon as there is a verdict. Any node may
 * decide, so the limit can grow between two heartbeats, and goes on adapting without any.
 *
 * <p>This class is pure: it has no clock, thread or lock. {@link AutomaticLimit} calls it under its own monitor.
 */
final class LimitController {

    /** A decision reaches the other nodes within two heartbeats. */
    private static final long REACHES_FLEET = Duration.ofMillis(500).toNanos();

    private static final long CONGESTION_LIFE = Duration.ofMinutes(1).toNanos();

    private static final int SMALL_TRIAL = 8;
    private static final int LARGE_TRIAL = 32;

    private final IntSupplier share;
    private final RunningLoads running;

    /** The latest loads of finished trials, by their limit. They are forgotten whenever the limit is not in use. */
    private final Map<Integer, List<TimedLoad>> measured = new HashMap<>();

    private LimitDecision decision = LimitDecision.FIRST;
    private List<TimedLoad> trial = new ArrayList<>();
    private int lastTrialSize;
    private Votes otherNodes = Votes.NONE;
    private int nodes = 1;
    private long decidedAt;
    private long usedAt;
    private long congestedAt;
    private long countedAt;
    private boolean newFailure;

    /** Whether the decision before this one undid a raise. */
    private boolean wentBack;

    /** After a fleet's limit is lowered, its trial begins only when the other nodes have come down to it too. */
    private long trialBeginsAt;

    /** @param share gives this node's part of the limit */
    LimitController(IntSupplier share, long now) {
        this.share = share;
        running = new RunningLoads(now);
        decidedAt = usedAt = countedAt = trialBeginsAt = now;
        congestedAt = now - CONGESTION_LIFE;
    }

    LimitDecision decision() {
        return decision;
    }

    boolean wasCongestedLately(long now) {
        return now - congestedAt < CONGESTION_LIFE;
    }

    /**
     * How many loads may run beyond this node's share. Each late load frees its place and adds one, so that slow loads never
     * hold up quick ones. A congested upstream gets more only if no load ends at all, since those may wait for queued ones.
     */
    int extraPlaces() {
        return !decision.isCongested() || running.isStalled() ? 2 * running.late() : 0;
    }

    /** Whether so many loads come near enough to this node's share to show what the limit does. */
    private boolean isUsedBy(int loads) {
        return loads > share.getAsInt() * (decision.isCautious() ? 0.75 : 0.5);
    }

    private int trialSize() {
        return decision.isCautious() ? LARGE_TRIAL : Math.max(SMALL_TRIAL, Math.min(LARGE_TRIAL, decision.limit() / 2));
    }

    /**
     * Notes a load, and adds it to the trial if it can show what the present limit does.
     *
     * @param permits how many are in use. Some may still wait for Redis, and fill the limit although they run no load.
     * @param grantedUnder the limit that let this load in. If that was higher, the load runs beside too many others.
     */
    TimedLoad loadBegins(long now, int permits, int grantedUnder) {
        TimedLoad load = running.begin(now);
        boolean showsLimit = now - trialBeginsAt >= 0 && grantedUnder <= decision.limit() && isUsedBy(permits);
        if (showsLimit && trial.size() + otherNodes.loads() < trialSize()) {
            // The first trial of a burst takes all that run, so that the limit can be raised after one load time.
            trial.addAll(trial.isEmpty() && measured.isEmpty() ? running.onTime(LARGE_TRIAL) : List.of(load));
        }
        return load;
    }

    void loadEnded(TimedLoad load, long now, boolean failed) {
        running.end(load, now, failed);
        newFailure |= failed;
    }

    /** This node's votes. In a fleet, a node that has not measured the previous limit leaves the vote to the others. */
    Votes votes(long now) {
        List<TimedLoad> earlier = measured.getOrDefault(decision.previous(), List.of());
        boolean othersMayVote = nodes > 1 && (otherNodes.loads() > 0 || now - decidedAt < 4 * REACHES_FLEET);
        if (earlier.isEmpty() && decision.step() != Step.HOLD && othersMayVote) {
            return Votes.NONE;
        }
        // A cut often follows a change in the upstream, and loads from before that would hide what it gains.
        List<TimedLoad> compared = decision.step() == Step.CUT ? last(earlier, lastTrialSize) : earlier;
        return Votes.count(trial, compared, decision.limit() < decision.previous(), now);
    }

    /**
     * Takes the next decision if the trial has a verdict.
     *
     * @param demand this node's loads that run or wait
     * @param queueing whether the limit holds any load back
     */
    void review(long now, int demand, boolean queueing, int nodeCount) {
        nodes = nodeCount;
        long lateAfter = running.findLate(now, decision);
        if (isUsedBy(demand)) {
            usedAt = now;
            congestedAt = decision.isCongested() ? now : congestedAt;
        } else if (now - usedAt > lateAfter) {
            trial.clear();
            measured.clear();
        }
        // Once the loads from before the decision have ended or are late, an excess has another cause and may never
        // end.
        boolean comingDown = trialBeginsAt != decidedAt && trial.isEmpty() && now - decidedAt <= lateAfter;
        if (comingDown && running.count() - running.late() > share.getAsInt()) {
            trialBeginsAt = now + REACHES_FLEET;
        }
        // Counting takes some microseconds, so quick loads do not each pay for it.
        if (newFailure || now - countedAt >= Math.max(running.usual() / 8, 1_000_000)) {
            countedAt = now;
            newFailure = false;
            decide(now, demand, queueing);
        }
    }

    private void decide(long now, int demand, boolean queueing) {
        Votes own = votes(now);
        Votes all = own.plus(otherNodes);
        Boolean worse = all.verdict(trialSize());
        if (worse == null) {
            // The other nodes' votes are up to two heartbeats old, which is too long for a burst or for failing loads.
            worse = own.verdict(trialSize());
            if (worse == null || (!worse && decision.isCautious())) {
                return;
            }
        }
        boolean early = nodes > 1 && decision.step() == Step.RAISE && now - decidedAt < 2 * REACHES_FLEET;
        if (!worse && early && wasCongestedLately(now)) {
            // Only this node may have followed the decision yet, and it alone changes too little for loads to show it.
            trial.clear();
            return;
        }
        int failures = Math.max(all.failures(), own.failures() * nodes);
        // While a fleet's shares adjust, it can exceed its limit, and the earlier loads may have been refused for that.
        // So
        // refusals pass for normal only once they have also been seen after going back.
        worse |= decision.step() == Step.RAISE && !wentBack && running.areMostlyRefused(trial, now);
        follow(decision.next(worse, all.loads(), failures, wanted(demand), queueing), now);
    }

    /** Twice or four times the limit, or twice what runs already if late loads have let more in. */
    private int wanted(int demand) {
        int own = share.getAsInt();
        if (demand < own) {
            return 0;
        }
        double factor = Math.max(demand > 1.5 * own ? 4 : 2, 2.0 * running.late() / own);
        return (int) (factor * decision.limit());
    }

    /** Takes the fleet's decision, unless this node has a later one, with the other nodes' votes on it. */
    void heard(long now, LimitDecision fleets, Votes votes) {
        if (fleets.number() >= decision.number() && !fleets.equals(decision)) {
            if (fleets.step() == decision.step() && fleets.step() != Step.HOLD && fleets.limit() == decision.limit()) {
                // Another node has come to the same conclusion, so the trial goes on.
                decision = fleets;
            } else {
                follow(fleets, now);
            }
        }
        otherNodes = fleets.equals(decision) ? votes : Votes.NONE;
    }

    private void follow(LimitDecision next, long now) {
        if (!trial.isEmpty()) {
            // A limit that is held collects the loads of several trials, which makes the next comparison surer.
            boolean collects = decision.step() == Step.HOLD && decision.isCongested();
            List<TimedLoad> loads =
                    new ArrayList<>(collects ? measured.getOrDefault(decision.limit(), List.of()) : List.of());
            loads.addAll(trial);
            measured.keySet().removeIf(limit -> limit != decision.previous() && limit != next.limit());
            measured.put(decision.limit(), last(loads, 3 * LARGE_TRIAL));
            lastTrialSize = trial.size();
        }
        boolean waits = nodes > 1 && next.limit() != decision.limit() && next.step() != Step.RAISE;
        trialBeginsAt = waits ? now + REACHES_FLEET : now;
        wentBack = decision.step() == Step.UNDO;
        decidedAt = now;
        decision = next;
        trial = new ArrayList<>();
        otherNodes = Votes.NONE;
    }

    private static List<TimedLoad> last(List<TimedLoad> loads, int most) {
        return loads.subList(Math.max(0, loads.size() - most), loads.size());
    }
}
