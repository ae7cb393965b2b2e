package io.stampede.core.warm;

import io.stampede.core.policy.Timing;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.ToDoubleFunction;

/**
 * Decides which of an upstream's warm keys are due. It puts them in order of expiry, and works out when each would be
 * reloaded if the upstream began now. If that is too late for one of them, it is due, and so are all before it. So a few
 * keys are refreshed near the end of their life, and many keys as early as their number needs.
 */
final class Schedule {

    /** Loads vary, and callers take permits too, so the upstream is not planned to be busy all of the time. */
    private static final double PLANNED_USE = 0.8;

    /** A key is never reloaded before this share of its life is over. */
    private static final double YOUNG = 0.1;

    /**
     * A key that could be refreshed.
     *
     * @param expiresAt when its value expires, or when it was found to be evicted
     */
    record Candidate(WarmKey key, KeptCall call, long expiresAt, long life, double delta) {

        /** A value that expires after this is a newer one, which somebody else has loaded. */
        long newerAfter() {
            return expiresAt + (long) (life * YOUNG / 2);
        }
    }

    private Schedule() {}

    /**
     * The loads that should begin, soonest expiry first. The keys of one load share a call.
     *
     * @param cost how long the whole upstream is busy for a key's load
     * @param interval the time until this is asked again
     */
    static List<List<Candidate>> due(
            List<Candidate> candidates, ToDoubleFunction<Candidate> cost, long now, long interval) {
        List<Candidate> ordered = new ArrayList<>(candidates);
        ordered.sort(Comparator.comparingLong(candidate -> candidate.expiresAt - now));
        Set<KeptCall> counted = new HashSet<>();
        double work = 0;
        int due = 0;
        for (int i = 0; i < ordered.size(); i++) {
            Candidate each = ordered.get(i);
            work += counted.add(each.call) ? cost.applyAsDouble(each) / PLANNED_USE : 0;
            double margin = Timing.warmMargin(each.life, each.delta, interval);
            if (work + margin >= each.expiresAt - now) {
                due = i + 1;
            }
        }
        Map<KeptCall, List<Candidate>> loads = new LinkedHashMap<>();
        for (Candidate each : ordered.subList(0, due)) {
            if (each.expiresAt - now <= (1 - YOUNG) * each.life) {
                loads.computeIfAbsent(each.call, unused -> new ArrayList<>()).add(each);
            }
        }
        return List.copyOf(loads.values());
    }
}
