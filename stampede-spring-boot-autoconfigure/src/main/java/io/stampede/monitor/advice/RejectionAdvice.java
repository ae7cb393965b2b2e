package io.stampede.monitor.advice;

import io.stampede.core.cache.NamedCache;
import io.stampede.core.cache.Upstream;
import io.stampede.core.policy.Limits;
import io.stampede.core.policy.Setting;
import io.stampede.core.store.Count;
import io.stampede.monitor.advice.Recommendation.Code;
import io.stampede.monitor.stats.Capacity;
import io.stampede.monitor.stats.RecentCounts;
import io.stampede.monitor.stats.Units;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Advice for a cache whose callers get {@code UpstreamBusyException}. A longer queue or wait lets a burst through. It
 * only delays the failures if the upstream cannot keep up over a whole minute, so no property is advised then.
 */
final class RejectionAdvice {

    private static final long MINUTE = Duration.ofMinutes(1).toNanos();

    private final RecentCounts recent;
    private final NamedCache cache;
    private final @Nullable Upstream upstream;
    private final long queueFull;
    private final long waitedTooLong;

    RejectionAdvice(RecentCounts recent) {
        this.recent = recent;
        cache = recent.cache();
        upstream = cache.upstream();
        queueFull = recent.get(Count.REJECTED_BY_QUEUE);
        waitedTooLong = recent.get(Count.REJECTED_BY_WAIT);
    }

    Optional<Recommendation> find() {
        if (queueFull + waitedTooLong == 0) {
            return Optional.empty();
        }
        Workload asked = askedFor();
        Limits capacity = Capacity.of(upstream);
        double needed = capacity == null ? 0 : asked.timeOn(capacity);
        if (needed > MINUTE) {
            return advice(
                    "The last minute's loads would take the upstream " + Units.readable(needed) + ", so more waiting"
                            + " would not help. Lengthen the ttl or, if the upstream can take more, raise its budget.",
                    null,
                    null);
        }
        if (upstream == null || queueFull < waitedTooLong) {
            long maxWait = cache.policy().maxWait().toNanos();
            return advice(
                    "Raise max-wait or, if callers cannot wait longer, make the loads quicker.",
                    Setting.MAX_WAIT.of(cache.name()),
                    Units.steadyDuration(2 * Math.max((double) maxWait, needed + asked.delta())));
        }
        long refused = members().stream()
                .mapToLong(each -> each.get(Count.REFUSED_LOAD))
                .sum();
        return advice(
                "Lengthen the queue or, if the upstream can take more, raise its budget.",
                Setting.path("upstreams", upstream.name()) + ".queue",
                Long.toString(Units.steady(1.5 * (double) (upstream.limits().queue() + refused))));
    }

    /** The loads that ran or were refused in the last minute, over all caches of the upstream. */
    private Workload askedFor() {
        double loads = 0;
        double nanos = 0;
        for (RecentCounts each : members()) {
            double own = (double) each.get(Count.LOAD) / each.cache().stats().keysPerLoad()
                    + (double) each.get(Count.REFUSED_LOAD);
            loads += own;
            nanos += own * each.cache().stats().meanLoadTime();
        }
        return new Workload(loads, loads, nanos);
    }

    private List<RecentCounts> members() {
        return upstream == null
                ? List.of(recent)
                : upstream.caches().stream().map(recent::in).toList();
    }

    private Optional<Recommendation> advice(String cure, @Nullable String property, @Nullable String value) {
        long maxWait = cache.policy().maxWait().toMillis();
        String cause = upstream == null || queueFull < waitedTooLong
                ? "they had waited for the max-wait of " + Units.readable(maxWait * 1e6)
                : "the queue of upstream '" + upstream.name() + "' was full";
        return Optional.of(new Recommendation(
                Code.CALLERS_REJECTED,
                (queueFull + waitedTooLong) + " of " + recent.requests() + " requests got UpstreamBusyException in the"
                        + " last minute, " + (queueFull > 0 && waitedTooLong > 0 ? "mostly " : "") + "because " + cause
                        + ". " + cure,
                Map.of(
                        "queueFull", queueFull,
                        "waitedTooLong", waitedTooLong,
                        "requests", recent.requests(),
                        "maxWaitMillis", maxWait),
                property,
                value));
    }
}
