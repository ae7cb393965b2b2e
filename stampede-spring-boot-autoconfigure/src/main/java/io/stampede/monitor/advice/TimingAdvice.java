package io.stampede.monitor.advice;

import static io.stampede.monitor.stats.Units.atLeast;
import static io.stampede.monitor.stats.Units.millis;
import static io.stampede.monitor.stats.Units.readable;

import io.stampede.Mode;
import io.stampede.core.cache.NamedCache;
import io.stampede.core.cache.Upstream;
import io.stampede.core.policy.Limits;
import io.stampede.core.policy.Policy;
import io.stampede.core.policy.Setting;
import io.stampede.core.store.Entry;
import io.stampede.monitor.advice.Recommendation.Code;
import io.stampede.monitor.stats.CacheScan;
import io.stampede.monitor.stats.Units;
import io.stampede.monitor.stats.WorkingSet;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Advice on whether the upstream has time to refresh all of a cache's keys within their {@code ttl}. */
final class TimingAdvice {

    /** Refreshing ahead takes up to a fifth of the ttl, so no jitter can usefully be wider than the rest. */
    private static final double WIDEST_JITTER = 0.8;

    /** Advised values are this much larger than needed, so that the advice does not return when measurements drift. */
    private static final double HEADROOM = 1.1;

    /** A head start of this share of an entry's life, or more, raises advice. */
    private static final double LONG_HEAD_START = 0.5;

    private final CacheScan scan;
    private final List<CacheScan> upstreamScans;
    private final WorkingSet workingSet;
    private final NamedCache cache;
    private final Policy policy;
    private final long ttl;

    /** @param upstreamScans the scans of all caches that use the same upstream, this one included */
    TimingAdvice(CacheScan scan, List<CacheScan> upstreamScans, WorkingSet workingSet) {
        this.workingSet = workingSet;
        this.upstreamScans = upstreamScans;
        this.scan = scan;
        cache = scan.cache();
        policy = cache.policy();
        ttl = policy.ttl().toNanos();
    }

    Stream<Recommendation> all() {
        return Stream.of(spread(), headStart(), ceiling()).flatMap(Optional::stream);
    }

    private Optional<Recommendation> spread() {
        Upstream upstream = cache.upstream();
        Limits limits = upstream == null ? null : upstream.knownLimits();
        if (upstream == null || limits == null) {
            return Optional.empty();
        }
        Workload work = Workload.within(ttl, upstreamScans);
        long keys = Math.round(work.keys());
        long loads = Math.round(work.loads());
        double delta = work.delta();
        double needed = work.timeOn(limits);
        double window = scan.isKeptWarm() ? ttl / HEADROOM : cache.timing().window(ttl, needed);
        if (scan.entries() == 0 || work.fitsAtOnce(limits) || needed <= window) {
            return Optional.empty();
        }
        Map<String, Number> figures = Map.of(
                "keys",
                keys,
                "loads",
                loads,
                "deltaMillis",
                millis(delta),
                "concurrency",
                limits.concurrency(),
                "spreadNeededMillis",
                millis(needed),
                "jitterWindowMillis",
                millis(window),
                "ttlMillis",
                policy.ttl().toMillis());
        String finding = "Loading " + keys + " keys" + (loads == keys ? "" : " in " + loads + " loads") + " of "
                + readable(delta) + " each takes " + readable(needed)
                + " on upstream '" + upstream.name() + "'"
                + (upstream.isCongested() ? " at the automatic limit of " + limits.concurrency() : "")
                + (upstreamScans.size() > 1 ? ", counting all of its caches" : "");
        if (needed * HEADROOM <= WIDEST_JITTER * ttl) {
            if (needed * HEADROOM <= scan.spreadOfLoads()) {
                return Optional.empty();
            }
            boolean autoFits = needed * HEADROOM <= ttl / 2.0;
            return Optional.of(new Recommendation(
                    Code.JITTER_TOO_NARROW,
                    finding + ", but their refreshes are spread over only " + readable(window) + ". Widen the jitter.",
                    figures,
                    Setting.JITTER.of(cache.name()),
                    autoFits ? "auto" : (long) Math.ceil(100 * needed * HEADROOM / ttl) + "%"));
        }
        return Optional.of(new Recommendation(
                Code.UPSTREAM_TOO_SMALL,
                finding + (scan.isKeptWarm() ? ", too long to keep them warm with" : ", which no jitter fits into")
                        + " a ttl of " + readable((double) ttl) + ". Lengthen the ttl, or "
                        + (upstream.isCongested()
                                ? "make the loads cheaper or the upstream larger."
                                : "enlarge the upstream.")
                        + (policy.jitter().auto() ? "" : " If keys are loaded in bursts, also set jitter to auto.")
                        + workingSet.caveat(),
                figures,
                Setting.TTL.of(cache.name()),
                Units.steadyDuration(
                        2 * HEADROOM * Workload.atMost(upstreamScans).timeOn(limits))));
    }

    /**
     * Warns when XFetch refreshes a hot key so early that it reloads all the time. That cannot happen with automatic
     * jitter in LEASE or LOCAL, where nothing refreshes in the first half of the ttl.
     */
    private Optional<Recommendation> headStart() {
        CacheScan.HeadStart longest = scan.longestHeadStart();
        boolean auto = policy.jitter().auto();
        if (longest == null || longest.shareOfLife() < LONG_HEAD_START || (auto && policy.mode() != Mode.XFETCH)) {
            return Optional.empty();
        }
        CacheScan.KeySnapshot key = longest.key();
        Entry entry = key.entry();
        long life = entry == null ? ttl : entry.life();
        double headStart = cache.timing().headStart(key.delta(), key.readRate());
        // The head start shrinks at least in proportion to beta.
        BigDecimal beta = BigDecimal.valueOf(policy.beta() * (LONG_HEAD_START / 2) / longest.shareOfLife())
                .round(new MathContext(2));
        return Optional.of(new Recommendation(
                Code.HEAD_START_NEAR_TTL,
                "XFetch begins to refresh the hottest key " + readable(headStart) + " early, in a life of "
                        + readable((double) life) + ", so it reloads all the time. "
                        + (auto ? "Use mode LEASE." : "Lower beta, or use jitter auto in mode LEASE or LOCAL."),
                Map.of(
                        "headStartMillis",
                        millis(headStart),
                        "deltaMillis",
                        millis(key.delta()),
                        "readsPerSecond",
                        Units.rounded(key.readRate() * Units.SECOND),
                        "beta",
                        policy.beta(),
                        "lifeMillis",
                        millis((double) life),
                        "ttlMillis",
                        policy.ttl().toMillis()),
                (auto ? Setting.MODE : Setting.BETA).of(cache.name()),
                auto ? Mode.LEASE.name() : beta.toPlainString()));
    }

    private Optional<Recommendation> ceiling() {
        double loadTime = cache.stats().meanLoadTime();
        long ceiling = policy.maxDelta().toNanos();
        if (scan.entriesAtMaxDelta() == 0 || loadTime <= ceiling) {
            return Optional.empty();
        }
        boolean followsTtl = policy.maxDelta().equals(policy.ttl().dividedBy(5));
        return Optional.of(new Recommendation(
                Code.DELTA_AT_CEILING,
                "Loads take " + readable(loadTime) + ", but refreshes are planned for at most "
                        + readable((double) ceiling)
                        + ", so they may end after the value has expired. "
                        + (followsTtl ? "Lengthen the ttl, of which that is a fifth." : "Raise max-delta."),
                Map.of(
                        "loadMillis", millis(loadTime),
                        "maxDeltaMillis", policy.maxDelta().toMillis(),
                        "entriesAtCeiling", scan.entriesAtMaxDelta()),
                (followsTtl ? Setting.TTL : Setting.MAX_DELTA).of(cache.name()),
                atLeast((followsTtl ? 10 : 2) * loadTime)));
    }
}
