package io.stampede.actuate.advice;

import io.stampede.actuate.advice.Recommendation.Code;
import io.stampede.engine.NamedCache;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Advice on what Stampede found in the application's code. */
public record CodeAdvice(NamedCache cache) {

    public Stream<Recommendation> all() {
        return Stream.concat(
                each(Code.SELF_INVOCATION, cache.stats().selfInvocations()),
                each(Code.EVICTION_KEY_MISMATCH, cache.stats().mismatchedEvictions()));
    }

    private static Stream<Recommendation> each(Code code, List<String> messages) {
        return messages.stream().map(message -> new Recommendation(code, message, Map.of(), null, null));
    }
}
