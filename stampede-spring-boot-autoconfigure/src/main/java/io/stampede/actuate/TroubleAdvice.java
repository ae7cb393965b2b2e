package io.stampede.actuate;

import io.stampede.Mode;
import io.stampede.Refresh;
import io.stampede.actuate.Advice.Code;
import io.stampede.engine.Backend;
import io.stampede.engine.Count;
import io.stampede.engine.NamedCache;
import io.stampede.policy.Policy;
import io.stampede.policy.Setting;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What is going wrong with a cache's loads or its store. */
final class TroubleAdvice {

    private static final int KEEPS_FAILING = 3;

    /** Start-up refuses a larger max-value-size. */
    private static final long LARGEST_VALUE_KB = 256 * 1024;

    private static final Pattern TOO_LARGE = Pattern.compile("([0-9]+) bytes.*max-value-size");
    private static final Pattern NOT_ALLOWED = Pattern.compile("([\\w.]+)\\.[\\w$]+ is not on the allow-list");

    private final Survey survey;
    private final Recent recent;
    private final NamedCache cache;
    private final Policy policy;

    TroubleAdvice(Survey survey, Recent recent) {
        this.survey = survey;
        this.recent = recent;
        cache = survey.cache;
        policy = cache.policy();
    }

    Stream<Advice> all() {
        return Stream.of(redisOut(), hung(), failing(), unstorable(), fellBack())
                .flatMap(Optional::stream);
    }

    private Optional<Advice> redisOut() {
        Backend.Status status = cache.backend().status();
        if (status == null || status.state() == Backend.State.UP) {
            return Optional.empty();
        }
        return Optional.of(new Advice(
                Code.REDIS_OUT,
                "Redis is out, so this node shares neither entries nor evictions. Bring Redis back or, if it is gone"
                        + " for good, use mode LOCAL.",
                Map.of("evictionsAwaitingReplay", status.awaitingReplay(), "outages", status.outages()),
                Setting.MODE.of(cache.name()),
                Mode.LOCAL.name()));
    }

    private Optional<Advice> hung() {
        long hung = cache.loadsRunningFor(policy.loadTimeout());
        if (hung == 0) {
            return Optional.empty();
        }
        Duration enough = policy.loadTimeout();
        while (cache.loadsRunningFor(enough) > 0) {
            enough = enough.multipliedBy(2);
        }
        return Optional.of(new Advice(
                Code.LOAD_HUNG,
                (hung == 1 ? "A load has" : hung + " loads have") + " run for longer than the load-timeout of "
                        + Units.spoken((double) policy.loadTimeout().toNanos())
                        + ". Give the upstream's client a timeout or, if loads rightly take so long, raise it.",
                Map.of(
                        "hungLoads",
                        hung,
                        "loadTimeoutMillis",
                        policy.loadTimeout().toMillis()),
                Setting.LOAD_TIMEOUT.of(cache.name()),
                Units.atLeast(2.0 * enough.toNanos())));
    }

    private Optional<Advice> failing() {
        long failures = recent.get(Count.FAILURE);
        long loads = recent.get(Count.LOAD);
        NamedCache.Incident last = cache.lastFailure();
        boolean most = 2 * failures >= loads;
        boolean refreshes = survey.longestStreak >= KEEPS_FAILING || (most && survey.failing >= KEEPS_FAILING);
        // A few keys that never load, such as unknown ids, are no fault of the upstream's.
        boolean cold = most && Math.max(survey.longestColdStreak, survey.failingCold) >= KEEPS_FAILING;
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
                survey.failing + survey.failingCold,
                "staleIfErrorMillis",
                policy.staleIfError().toMillis());
        if (!refreshes) {
            return Optional.of(new Advice(
                    Code.LOADS_FAILING,
                    what + ". These keys have no old value to serve, so their callers fail. Mend the upstream.",
                    figures,
                    null,
                    null));
        }
        return Optional.of(
                policy.staleIfError().isZero()
                        ? new Advice(
                                Code.REFRESHES_FAILING,
                                what + ". Callers fail once a value expires. Mend the upstream, and let old values"
                                        + " serve meanwhile.",
                                figures,
                                Setting.STALE_IF_ERROR.of(cache.name()),
                                "1h")
                        : new Advice(
                                Code.FAILURES_HIDDEN,
                                what + ". Callers get old values until stale-if-error runs out. Mend the upstream.",
                                figures,
                                null,
                                null));
    }

    /** The store's reason is in Stampede's own words, and names types and fields but no content. */
    private Optional<Advice> unstorable() {
        long values = recent.get(Count.UNSTORABLE);
        NamedCache.Incident last = cache.lastUnstorable();
        if (values == 0 || last == null) {
            return Optional.empty();
        }
        String what = (values == 1 ? "A value was" : values + " values were")
                + " returned without being stored in the last minute. " + last.what()
                + (last.what().endsWith(".") ? "" : ".");
        Matcher tooLarge = TOO_LARGE.matcher(last.what());
        Matcher notAllowed = NOT_ALLOWED.matcher(last.what());
        String property = Setting.MODE.of(cache.name());
        String value = Mode.LOCAL.name();
        if (tooLarge.find() && Long.parseLong(tooLarge.group(1)) <= LARGEST_VALUE_KB * 1024) {
            property = "stampede.redis.max-value-size";
            value = Math.min(LARGEST_VALUE_KB, 2 * Long.parseLong(tooLarge.group(1)) / 1024 + 1) + "KB";
        } else if (notAllowed.find()) {
            property = "stampede.redis.allowed-packages";
            value = notAllowed.group(1);
        } else {
            what += " Mode LOCAL stores any value.";
        }
        return Optional.of(new Advice(Code.VALUES_UNSTORABLE, what, Map.of("values", values), property, value));
    }

    private Optional<Advice> fellBack() {
        if (cache.whyOnCallers() == null) {
            return Optional.empty();
        }
        return Optional.of(new Advice(
                Code.BACKGROUND_FELL_BACK,
                "A background load found another key or scope on its thread, so callers now refresh for themselves."
                        + " Carry their context over with a TaskDecorator bean, or settle for refresh CALLER."
                        + (policy.softTimeout() == null
                                ? ""
                                : " With CALLER, " + Setting.SOFT_TIMEOUT.of(cache.name())
                                        + " must go, or start-up fails."),
                Map.of("deltaMillis", Units.millis(survey.delta())),
                Setting.REFRESH.of(cache.name()),
                Refresh.CALLER.name()));
    }
}
