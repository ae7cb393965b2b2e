package io.stampede.monitor.advice;

import io.stampede.core.cache.NamedCache;
import io.stampede.core.cache.Upstream;
import io.stampede.core.policy.Limits;
import io.stampede.core.policy.Setting;
import io.stampede.core.store.Count;
import io.stampede.monitor.advice.Recommendation.Code;
import io.stampede.monitor.stats.RecentCounts;
import io.stampede.monitor.stats.Units;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Advice for a cache whose callers get {@code UpstreamBusyException}. A longer queue or wait lets a burst through. It
 * only delays the failures if the upstream cannot keep up over a whole minute, so no property is advised then.
 */
final class RejectionAdvice {

    private static final long MINUTE = Duration.ofMinutes(1).toNanos();

    private RejectionAdvice() {}

    static Optional<Recommendation> of(RecentCounts recent) {
        long queueFull = recent.get(Count.REJECTED_BY_QUEUE);
        long waitedTooLong = recent.get(Count.REJECTED_BY_WAIT);
        if (queueFull + waitedTooLong == 0) {
            return Optional.empty();
        }
        NamedCache cache = recent.cache();
        Upstream upstream = cache.upstream();
        List<RecentCounts> members = upstream == null
                ? List.of(recent)
                : upstream.caches().stream().map(recent::in).toList();
        Workload asked = askedFor(members);
        Limits capacity = upstream == null ? null : upstream.knownLimits();
        double needed = capacity == null ? 0 : asked.timeOn(capacity);
        Duration maxWait = cache.policy().maxWait();
        String cause;
        String cure;
        String property;
        String value;
        if (upstream == null || queueFull < waitedTooLong) {
            cause = "they had waited for the max-wait of " + Units.readable(maxWait.toMillis() * 1e6);
            cure = "Raise max-wait or, if callers cannot wait longer, make the loads quicker.";
            property = Setting.MAX_WAIT.of(cache.name());
            value = Units.steadyDuration(2 * Math.max((double) maxWait.toNanos(), needed + asked.delta()));
        } else {
            long refused = members.stream()
                    .mapToLong(each -> each.get(Count.REFUSED_LOAD))
                    .sum();
            cause = "the queue of upstream '" + upstream.name() + "' was full";
            cure = "Lengthen the queue or, if the upstream can take more, raise its budget.";
            property = Setting.path("upstreams", upstream.name()) + ".queue";
            value = Long.toString(Units.steady(1.5 * (double) (upstream.limits().queue() + refused)));
        }
        String finding = (queueFull + waitedTooLong) + " of " + recent.requests() + " requests got"
                + " UpstreamBusyException in the last minute, " + (queueFull > 0 && waitedTooLong > 0 ? "mostly " : "")
                + "because " + cause + ". ";
        Map<String, Number> figures = Map.of(
                "queueFull",
                queueFull,
                "waitedTooLong",
                waitedTooLong,
                "requests",
                recent.requests(),
                "maxWaitMillis",
                maxWait.toMillis());
        if (needed > MINUTE) {
            cure = "The last minute's loads would take the upstream " + Units.readable(needed) + ", so more waiting"
                    + " would not help. Lengthen the ttl or, if the upstream can take more, raise its budget.";
            return Optional.of(new Recommendation(Code.CALLERS_REJECTED, finding + cure, figures));
        }
        return Optional.of(new Recommendation(Code.CALLERS_REJECTED, finding + cure, figures, property, value));
    }

    /** The loads that ran or were refused in the last minute, over all caches of the upstream. */
    private static Workload askedFor(List<RecentCounts> members) {
        double loads = 0;
        double nanos = 0;
        for (RecentCounts each : members) {
            double own = (double) each.get(Count.LOAD) / each.cache().stats().keysPerLoad()
                    + (double) each.get(Count.REFUSED_LOAD);
            loads += own;
            nanos += own * each.cache().stats().meanLoadTime();
        }
        return new Workload(loads, loads, nanos);
    }
}
