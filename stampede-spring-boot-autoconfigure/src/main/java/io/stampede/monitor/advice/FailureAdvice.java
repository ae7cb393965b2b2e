package io.stampede.monitor.advice;

import io.stampede.Refresh;
import io.stampede.core.cache.CacheStats;
import io.stampede.core.cache.NamedCache;
import io.stampede.core.policy.Policy;
import io.stampede.core.policy.Setting;
import io.stampede.core.store.Count;
import io.stampede.monitor.advice.Recommendation.Code;
import io.stampede.monitor.stats.CacheScan;
import io.stampede.monitor.stats.RecentCounts;
import io.stampede.monitor.stats.Units;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Advice on what is going wrong with a cache's loads or its store. */
final class FailureAdvice {

    /** Loads keep failing once so many keys have failed, or one key has failed so many times in a row. */
    private static final int KEEPS_FAILING = 3;

    /** Start-up refuses a larger max-value-size. */
    private static final long LARGEST_VALUE_KB = 256 * 1024;

    private static final Pattern TOO_LARGE = Pattern.compile("([0-9]+) bytes.*max-value-size");

    private final CacheScan scan;
    private final RecentCounts recent;
    private final NamedCache cache;
    private final Policy policy;

    FailureAdvice(CacheScan scan, RecentCounts recent) {
        this.scan = scan;
        this.recent = recent;
        cache = scan.cache();
        policy = cache.policy();
    }

    Stream<Recommendation> all() {
        return Stream.of(hung(), failing(), unstorable().or(this::keptInProcess), unusableKeys(), fellBack())
                .flatMap(Optional::stream);
    }

    private Optional<Recommendation> unusableKeys() {
        long calls = recent.get(Count.BYPASSED_BY_KEY);
        CacheStats.Incident last = cache.stats().lastUnusableKey();
        if (calls == 0 || last == null) {
            return Optional.empty();
        }
        return Optional.of(new Recommendation(
                Code.KEYS_UNUSABLE,
                (calls == 1 ? "A call was" : calls + " calls were") + " not cached in the last minute. " + last.what(),
                Map.of("calls", calls)));
    }

    private Optional<Recommendation> hung() {
        long hung = cache.loadsRunningFor(policy.loadTimeout());
        if (hung == 0) {
            return Optional.empty();
        }
        Duration enough = policy.loadTimeout();
        while (cache.loadsRunningFor(enough) > 0) {
            enough = enough.multipliedBy(2);
        }
        return Optional.of(new Recommendation(
                Code.LOAD_HUNG,
                (hung == 1 ? "A load has" : hung + " loads have") + " run for longer than the load-timeout of "
                        + Units.readable((double) policy.loadTimeout().toNanos())
                        + ". Give the upstream's client a timeout or, if loads rightly take so long, raise it.",
                Map.of(
                        "hungLoads",
                        hung,
                        "loadTimeoutMillis",
                        policy.loadTimeout().toMillis()),
                Setting.LOAD_TIMEOUT.of(cache.name()),
                Units.atLeast(2.0 * enough.toNanos())));
    }

    private Optional<Recommendation> failing() {
        long failures = recent.get(Count.FAILURE);
        long loads = recent.get(Count.LOAD);
        CacheStats.Incident last = cache.stats().lastFailure();
        boolean most = 2 * failures >= loads;
        boolean refreshes = scan.refreshFailures().longestStreak() >= KEEPS_FAILING
                || (most && scan.refreshFailures().keys() >= KEEPS_FAILING);
        // Some keys never load, such as unknown ids. So keys with no value raise advice only if most loads fail.
        boolean cold = most
                && Math.max(
                                scan.coldFailures().longestStreak(),
                                scan.coldFailures().keys())
                        >= KEEPS_FAILING;
        if (last == null || failures == 0 || !(refreshes || cold)) {
            return Optional.empty();
        }
        String what = failures + " of " + loads + " loads failed in the last minute, the last with " + last.what();
        Map<String, Number> figures = Map.of(
                "failures",
                failures,
                "loads",
                loads,
                "failingKeys",
                scan.refreshFailures().keys() + scan.coldFailures().keys(),
                "staleIfErrorMillis",
                policy.staleIfError().toMillis());
        if (!refreshes) {
            return Optional.of(new Recommendation(
                    Code.LOADS_FAILING,
                    what + ". These keys have no old value to serve, so their callers fail. Mend the upstream.",
                    figures));
        }
        return Optional.of(
                policy.staleIfError().isZero()
                        ? new Recommendation(
                                Code.REFRESHES_FAILING,
                                what + ". Callers fail once a value expires. Mend the upstream, and let old values"
                                        + " serve meanwhile.",
                                figures,
                                Setting.STALE_IF_ERROR.of(cache.name()),
                                "1h")
                        : new Recommendation(
                                Code.FAILURES_HIDDEN,
                                what + ". Callers get old values until stale-if-error runs out. Mend the upstream.",
                                figures));
    }

    private Optional<Recommendation> unstorable() {
        long values = recent.get(Count.UNSTORABLE);
        CacheStats.Incident last = cache.stats().lastUnstorable();
        if (values == 0 || last == null) {
            return Optional.empty();
        }
        return Optional.of(new Recommendation(
                Code.VALUES_UNSTORABLE,
                valuesWere(values) + " not cached in the last minute, so each caller ran the method. " + reason(last)
                        + " Return the data itself, such as a byte[] or a List in place of a stream.",
                Map.of("values", values)));
    }

    /**
     * A value in the process is cached, and costs one load a node. That is worth advice only if a setting would let
     * the nodes share it.
     */
    private Optional<Recommendation> keptInProcess() {
        long values = recent.get(Count.KEPT_IN_PROCESS);
        CacheStats.Incident last = cache.stats().lastKeptInProcess();
        if (values == 0 || last == null) {
            return Optional.empty();
        }
        Matcher tooLarge = TOO_LARGE.matcher(last.what());
        if (!tooLarge.find() || Long.parseLong(tooLarge.group(1)) > LARGEST_VALUE_KB * 1024) {
            return Optional.empty();
        }
        return Optional.of(new Recommendation(
                Code.VALUES_UNSTORABLE,
                valuesWere(values) + " cached in this process and not in Redis in the last minute, so each node loads"
                        + " its own. " + reason(last),
                Map.of("values", values),
                "stampede.redis.max-value-size",
                Math.min(LARGEST_VALUE_KB, 2 * Long.parseLong(tooLarge.group(1)) / 1024 + 1) + "KB"));
    }

    private static String valuesWere(long values) {
        return values == 1 ? "A value was" : values + " values were";
    }

    /** The store's reason is safe to show: Stampede wrote it, and it names types and fields but not their content. */
    private static String reason(CacheStats.Incident incident) {
        return incident.what() + (incident.what().endsWith(".") ? "" : ".");
    }

    private Optional<Recommendation> fellBack() {
        if (cache.backgroundDisabledReason() == null) {
            return Optional.empty();
        }
        return Optional.of(new Recommendation(
                Code.BACKGROUND_FELL_BACK,
                "A background load found another key or scope on its thread, so callers now refresh for themselves."
                        + " Carry their context over with a TaskDecorator bean, or settle for refresh CALLER."
                        + (policy.softTimeout() == null
                                ? ""
                                : " With CALLER, " + Setting.SOFT_TIMEOUT.of(cache.name())
                                        + " must go, or start-up fails."),
                Map.of("deltaMillis", Units.millis(scan.delta())),
                Setting.REFRESH.of(cache.name()),
                Refresh.CALLER.name()));
    }
}
