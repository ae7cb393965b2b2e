package io.stampede.monitor.advice;

import io.stampede.Mode;
import io.stampede.core.cache.NamedCache;
import io.stampede.core.policy.Setting;
import io.stampede.core.store.Backend;
import io.stampede.monitor.advice.Recommendation.Code;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Advice on an outage of Redis, which is one problem however many caches it affects. */
final class RedisAdvice {

    private RedisAdvice() {}

    static Optional<Recommendation> of(NamedCache cache) {
        Backend.Status status = cache.backend().status();
        if (status == null || status.state() == Backend.State.UP) {
            return Optional.empty();
        }
        return Optional.of(new Recommendation(
                Code.REDIS_OUT,
                (status.state() == Backend.State.PARTIAL
                                ? "Part of the Redis cluster is out, so for its keys this node shares"
                                : "Redis is out, so this node shares")
                        + " neither entries nor evictions. Bring Redis back or, if it is gone for good, use mode LOCAL.",
                Map.of("evictionsAwaitingReplay", status.awaitingReplay(), "outages", status.outages()),
                Setting.MODE.of(cache.name()),
                Mode.LOCAL.name()));
    }

    /**
     * Changes these lists, one for each cache, so that only the first affected cache reports the outage. If it speaks
     * for several, it names no property, because each of them may have its own {@code mode}.
     */
    static void keepOne(List<List<Recommendation>> adviceByCache) {
        List<List<Recommendation>> affected = adviceByCache.stream()
                .filter(advice -> advice.stream().anyMatch(RedisAdvice::isOutage))
                .toList();
        if (affected.size() > 1) {
            affected.get(0).replaceAll(item -> isOutage(item) ? forAll(item, affected.size()) : item);
            affected.stream().skip(1).forEach(advice -> advice.removeIf(RedisAdvice::isOutage));
        }
    }

    private static boolean isOutage(Recommendation item) {
        return item.code() == Code.REDIS_OUT;
    }

    private static Recommendation forAll(Recommendation item, int caches) {
        return new Recommendation(
                item.code(), item.message() + " This affects " + caches + " caches.", item.figures(), null, null);
    }
}
