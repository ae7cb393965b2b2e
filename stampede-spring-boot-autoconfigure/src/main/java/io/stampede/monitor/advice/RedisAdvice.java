package io.stampede.monitor.advice;

import io.stampede.Mode;
import io.stampede.core.cache.NamedCache;
import io.stampede.core.policy.Setting;
import io.stampede.core.store.Backend;
import io.stampede.monitor.advice.Recommendation.Code;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Advice on an outage of Redis, which is one problem however many caches it affects. */
final class RedisAdvice {

    private RedisAdvice() {}

    /**
     * Only the first affected cache of a report tells of the outage. If it speaks for several, it names no property,
     * because each of them may have its own {@code mode}.
     *
     * @param reported all caches of the report, in its order
     */
    static Optional<Recommendation> of(NamedCache cache, Collection<NamedCache> reported) {
        Backend.Status status = cache.backend().status();
        List<NamedCache> affected = isOutage(status)
                ? reported.stream()
                        .filter(each -> isOutage(each.backend().status()))
                        .toList()
                : List.of();
        if (status == null || affected.indexOf(cache) != 0) {
            return Optional.empty();
        }
        boolean adopted = cache.policy().adopted();
        String message = adopted
                ? "Redis is out, so this node does not coordinate its loads and evictions with other nodes."
                        + " Bring Redis back."
                : (status.state() == Backend.ConnectionState.PARTIAL
                                ? "Part of the Redis cluster is out, so for its keys this node shares"
                                : "Redis is out, so this node shares")
                        + " neither entries nor evictions. Bring Redis back or, if it is gone for good, use mode"
                        + " LOCAL.";
        boolean advisesMode = !adopted && affected.size() == 1;
        return Optional.of(new Recommendation(
                Code.REDIS_OUT,
                message + (affected.size() > 1 ? " This affects " + affected.size() + " caches." : ""),
                Map.of("evictionsAwaitingReplay", status.awaitingReplay(), "outages", status.outages()),
                advisesMode ? Setting.MODE.of(cache.name()) : null,
                advisesMode ? Mode.LOCAL.name() : null));
    }

    private static boolean isOutage(Backend.@Nullable Status status) {
        return status != null && status.state() != Backend.ConnectionState.UP;
    }
}
