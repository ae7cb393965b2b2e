package io.stampede.monitor.advice;

import io.stampede.core.cache.NamedCache;
import io.stampede.monitor.advice.Recommendation.Code;
import java.util.Map;
import java.util.stream.Stream;

/** Advice on what Stampede found in the application's code. */
public record CodeAdvice(NamedCache cache) {

    public Stream<Recommendation> all() {
        return cache.stats().selfInvocations().stream()
                .map(message -> new Recommendation(Code.SELF_INVOCATION, message, Map.of(), null, null));
    }
}
