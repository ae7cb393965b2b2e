package io.stampede.spring.aop;

import java.util.List;
import org.aopalliance.aop.Advice;
import org.springframework.aop.Advisor;
import org.springframework.aop.aspectj.AbstractAspectJAdvice;

/** What another advisor means for the cache. It is told by class names, because all these libraries are optional. */
enum AdvisorKind {

    /** It may stay inside the cache, where a hit skips it. */
    TRANSACTION("org.springframework.transaction."),

    /** It matters only when the method throws, or only to other advice, so it may be on either side. */
    NEUTRAL("org.springframework.dao.", "org.springframework.aop.interceptor.ExposeInvocationInterceptor"),

    /** It must run on hits, even if {@code stampede.order} says otherwise. It runs once for each call. */
    SECURITY("org.springframework.security."),

    /**
     * It measures or validates calls, once each. Its library gives it no order, and it needs no transaction, so on a
     * cached method it runs outside the transaction.
     */
    OBSERVER("io.micrometer.", "org.springframework.validation."),

    /** It limits how many calls run at once. It runs for each call, and for each background load as for a call. */
    LIMIT(
            "io.github.resilience4j.spring6.bulkhead.",
            "org.springframework.resilience.annotation.ConcurrencyLimitBeanPostProcessor"),

    /** It admits, repeats or moves calls, and sets up nothing for the method. It runs once for each call. */
    PER_CALL(
            "io.github.resilience4j.",
            "org.springframework.cache.",
            "org.springframework.resilience.",
            "org.springframework.retry.",
            "org.springframework.scheduling."),

    /** It may guard the method, set up something that the method needs, or commit what the method has written. */
    UNKNOWN;

    @SuppressWarnings("ImmutableEnumChecker") // List.of is immutable
    private final List<String> prefixes;

    AdvisorKind(String... prefixes) {
        this.prefixes = List.of(prefixes);
    }

    static AdvisorKind of(Advisor advisor) {
        AdvisorKind kind = of(advisor.getClass());
        return kind == UNKNOWN ? of(aspectClass(advisor)) : kind;
    }

    /** The class that holds the advisor's code. */
    static Class<?> aspectClass(Advisor advisor) {
        Advice advice = advisor.getAdvice();
        return advice instanceof AbstractAspectJAdvice aspect
                ? aspect.getAspectJAdviceMethod().getDeclaringClass()
                : advice.getClass();
    }

    private static AdvisorKind of(Class<?> type) {
        for (AdvisorKind kind : values()) {
            if (kind.prefixes.stream().anyMatch(type.getName()::startsWith)) {
                return kind;
            }
        }
        return UNKNOWN;
    }

    boolean runsOnHits() {
        return this != TRANSACTION && this != NEUTRAL;
    }

    /** Whether a load that starts outside this advisor must go through it again. */
    boolean isRepeatedForLoad() {
        return this == UNKNOWN || this == TRANSACTION;
    }
}
