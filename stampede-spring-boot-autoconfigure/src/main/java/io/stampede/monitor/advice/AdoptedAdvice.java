package io.stampede.monitor.advice;

import io.stampede.core.cache.NamedCache;
import io.stampede.core.policy.Setting;

/**
 * Fits advice to an adopted cache, whose values are in the application's own cache and so beyond Stampede's settings.
 */
final class AdoptedAdvice {

    private AdoptedAdvice() {}

    /** Advice on any other cache is returned as it is. */
    static Recommendation fit(NamedCache cache, Recommendation advice) {
        if (!cache.policy().adopted()) {
            return advice;
        }
        if (Setting.TTL.of(cache.name()).equals(advice.property())) {
            // The property alone would change nothing, unless the application's cache keeps values for longer already.
            return new Recommendation(
                    advice.code(),
                    advice.message() + " This cache is adopted, so raise its own expiry to " + advice.value()
                            + ", and also " + advice.property() + " if that is set.",
                    advice.figures(),
                    null,
                    null);
        }
        return switch (advice.code()) {
            case REDIS_OUT ->
                new Recommendation(
                        advice.code(),
                        "Redis is out, so this node does not coordinate its loads and evictions with other nodes."
                                + " Bring Redis back.",
                        advice.figures(),
                        null,
                        null);
            case REFRESHES_FAILING ->
                adding(
                        advice,
                        "This cache is adopted, so that needs a ttl, and an expiry in your own cache that is longer"
                                + " by stale-if-error.");
            case EVICTED_FOR_SIZE, EVICTED_FOR_MEMORY ->
                adding(
                        advice,
                        "This cache is adopted, so its values stay in your own cache. What left is Stampede's record"
                                + " of their age, which only a ttl, early refreshes and near copies need.");
            default -> advice;
        };
    }

    private static Recommendation adding(Recommendation advice, String sentences) {
        return new Recommendation(
                advice.code(), advice.message() + " " + sentences, advice.figures(), advice.property(), advice.value());
    }
}
