package io.stampede.actuate;

import io.stampede.engine.NamedCache;
import io.stampede.policy.Limits;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Counts when the fresh entries of some caches next fall due, over their longest {@code ttl} or ten minutes. */
final class Forecast {

    private static final int MOST_STEPS = 60;
    private static final long NEAREST_HORIZON = 10;
    private static final long FARTHEST_HORIZON = 600;

    /**
     * @param loads the entries that fall due in each step from now; the first includes those that are due already
     * @param capacity the loads that the upstream can do in one step, if it has a budget and its delta is known
     */
    record Due(long stepSeconds, List<Long> loads, @Nullable Double capacity) {}

    private final long stepSeconds;
    private final long[] loads;
    private double deltaSum;
    private long entries;

    Forecast(List<NamedCache> caches) {
        long ttl = caches.stream()
                .mapToLong(cache -> cache.policy().ttl().toSeconds())
                .max()
                .orElse(0);
        long horizon = Math.max(NEAREST_HORIZON, Math.min(ttl, FARTHEST_HORIZON));
        stepSeconds = (horizon + MOST_STEPS - 1) / MOST_STEPS;
        loads = new long[(int) ((horizon + stepSeconds - 1) / stepSeconds)];
    }

    void add(double nanosFromNow, double delta) {
        deltaSum += delta;
        entries++;
        double step = Math.max(0, nanosFromNow) / (double) (stepSeconds * Units.SECOND);
        if (step < loads.length) {
            loads[(int) step]++;
        }
    }

    Due due(@Nullable Limits limits) {
        Double capacity = limits == null || deltaSum == 0
                ? null
                : Units.rounded(stepSeconds * Units.SECOND / limits.timeToLoad(1, deltaSum / entries));
        return new Due(stepSeconds, Arrays.stream(loads).boxed().toList(), capacity);
    }
}
