package io.stampede.monitor.endpoint;

import io.stampede.core.cache.Caches;
import io.stampede.core.cache.NamedCache;
import io.stampede.core.cache.Upstream;
import io.stampede.core.store.Peers;
import io.stampede.monitor.advice.Recommendation;
import io.stampede.monitor.advice.Recommendations;
import io.stampede.monitor.changes.RefreshChecker;
import io.stampede.monitor.endpoint.Overview.RedisReport;
import io.stampede.monitor.endpoint.Overview.UpstreamReport;
import io.stampede.monitor.stats.CacheScan;
import io.stampede.monitor.stats.DemandRecorder;
import io.stampede.monitor.stats.Forecast;
import io.stampede.monitor.stats.KeyOrder;
import io.stampede.monitor.stats.Ranking;
import io.stampede.monitor.stats.Sampler;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.SecurityContext;
import org.springframework.util.function.SingletonSupplier;

/** Makes this node's own reports, as records. {@link Responder} turns them into its answers. */
public final class Inspector implements AutoCloseable {

    private static final int RATE_SECONDS = 5;
    private static final int ADVICE_SECONDS = 60;

    /**
     * @param apart the coming loads of each cache that was to be forecast on its own
     * @param others the coming loads of the other caches that name no upstream
     */
    record Findings(Overview overview, Map<NamedCache, Forecast.Due> apart, Forecast.Due others) {}

    private record RankedScan(CacheScan scan, Ranking ranking) {}

    private final Caches caches;
    private final Sampler sampler;
    private final RefreshChecker checker;
    private final KeyNames names;
    private final KeyVisibility visibility;
    private final Supplier<@Nullable Peers> peers;
    private final Supplier<@Nullable Integer> port;

    /** Made on first use, because finding the host's name can be slow and would delay start-up. */
    private final Supplier<Overview.Node> node = SingletonSupplier.of(() -> new Overview.Node(
            UUID.randomUUID().toString().substring(0, 8),
            ManagementFactory.getRuntimeMXBean().getName(),
            null))::obtain;

    /**
     * @param tenants whether the application has a {@code KeyScope}
     * @param peers gives the nodes of the fleet, or null while no cache uses Redis
     * @param port gives the port of the web server, or null while none runs
     */
    public Inspector(
            Caches caches,
            DemandRecorder recorder,
            RefreshChecker checker,
            boolean tenants,
            KeyVisibility visibility,
            Supplier<@Nullable Peers> peers,
            Supplier<@Nullable Integer> port) {
        this.caches = caches;
        this.checker = checker;
        this.visibility = visibility;
        this.peers = peers;
        this.port = port;
        names = new KeyNames(tenants);
        sampler = new Sampler(caches, recorder);
        checker.start();
    }

    Caches caches() {
        return caches;
    }

    KeyNames names() {
        return names;
    }

    boolean showsKeysTo(SecurityContext user) {
        return visibility.showsTo(user);
    }

    KeyVisibility visibility() {
        return visibility;
    }

    @Nullable
    Peers peers() {
        return peers.get();
    }

    /** In a fleet, the node's id is its name there. */
    Overview.Node node() {
        Peers fleet = peers.get();
        Overview.Node own = node.get();
        return new Overview.Node(fleet == null ? own.id() : fleet.name(), own.process(), port.get());
    }

    /** Takes the fleet's secret for the fingerprints that follow. While Redis is out, the last one stays. */
    void shareSecret() {
        Peers fleet = peers.get();
        if (fleet != null) {
            byte[] own = names.secret();
            names.useSecret(fleet.secret(own).exceptionally(outage -> own).join());
        }
    }

    List<Sampler.Sample> history() {
        return sampler.history();
    }

    Overview overview(SecurityContext user) {
        return inspect(List.of(), Ranking::none, ranked -> null, user).overview();
    }

    /** An overview that has only these caches. */
    Overview overviewOf(List<CacheReport> reports) {
        return new Overview(node(), reports, List.of(), RedisReport.of(caches.redis()), List.of());
    }

    /** The overview, with so many of each cache's most read keys. The caches in {@code apart} must name no upstream. */
    Findings withHotKeys(int limit, List<NamedCache> apart, SecurityContext user) {
        return inspect(apart, () -> new Ranking(key -> true, KeyOrder.RATE, limit), ranked -> keys(ranked, user), user);
    }

    /**
     * The report of one cache. The other caches of its upstream are scanned too, since its advice counts their loads.
     *
     * @param key the text of the key to list, or empty for any
     */
    CacheReport cache(NamedCache cache, String key, KeyOrder order, int limit, SecurityContext user) {
        Ranking ranking =
                new Ranking(key.isEmpty() ? any -> true : names.matching(cache, key, showsKeysTo(user)), order, limit);
        Upstream upstream = cache.upstream();
        List<NamedCache> members = upstream == null ? List.of(cache) : upstream.caches();
        Forecast forecast = new Forecast(members);
        CacheScan own = scan(cache, forecast, ranking);
        List<CacheScan> upstreamScans = members.stream()
                .map(each -> each.equals(cache) ? own : scan(each, forecast, Ranking.none()))
                .toList();
        return report(own, upstreamScans, keys(new RankedScan(own, ranking), user), user);
    }

    private Findings inspect(
            List<NamedCache> apart,
            Supplier<Ranking> rankings,
            Function<RankedScan, @Nullable List<KeyReport>> keys,
            SecurityContext user) {
        List<CacheReport> reports = new ArrayList<>();
        List<UpstreamReport> upstreams = new ArrayList<>();
        for (Upstream upstream : caches.upstreams()) {
            Forecast forecast = new Forecast(upstream.caches());
            List<RankedScan> members = scanAll(upstream.caches(), forecast, rankings);
            List<CacheScan> upstreamScans =
                    members.stream().map(RankedScan::scan).toList();
            members.forEach(ranked -> reports.add(report(ranked.scan(), upstreamScans, keys.apply(ranked), user)));
            upstreams.add(UpstreamReport.of(upstream, forecast));
        }
        List<NamedCache> rest = caches.all().stream()
                .filter(cache -> cache.upstream() == null && !apart.contains(cache))
                .toList();
        Forecast others = new Forecast(rest);
        List<RankedScan> alone = new ArrayList<>(scanAll(rest, others, rankings));
        Map<NamedCache, Forecast.Due> due = new HashMap<>();
        for (NamedCache cache : apart) {
            Forecast forecast = new Forecast(List.of(cache));
            alone.addAll(scanAll(List.of(cache), forecast, rankings));
            due.put(cache, forecast.due(null));
        }
        alone.forEach(ranked -> reports.add(report(ranked.scan(), List.of(ranked.scan()), keys.apply(ranked), user)));
        reports.sort(Comparator.comparing(CacheReport::name));
        Recommendations.removeRepeats(reports.stream().map(CacheReport::advice).toList());
        return new Findings(
                new Overview(node(), reports, upstreams, RedisReport.of(caches.redis()), List.of()),
                due,
                others.due(null));
    }

    private List<RankedScan> scanAll(List<NamedCache> members, Forecast forecast, Supplier<Ranking> rankings) {
        List<RankedScan> ranked = new ArrayList<>();
        for (NamedCache cache : members) {
            Ranking ranking = rankings.get();
            ranked.add(new RankedScan(scan(cache, forecast, ranking), ranking));
        }
        return ranked;
    }

    private List<KeyReport> keys(RankedScan ranked, SecurityContext user) {
        boolean inClear = showsKeysTo(user);
        return ranked.ranking().first().stream()
                .map(key -> KeyReport.of(names.show(ranked.scan().cache(), key.key(), inClear), key))
                .toList();
    }

    private CacheScan scan(NamedCache cache, Forecast forecast, Ranking ranking) {
        return new CacheScan(sampler.recent(cache, RATE_SECONDS), forecast, ranking);
    }

    private CacheReport report(
            CacheScan scan, List<CacheScan> upstreamScans, @Nullable List<KeyReport> keys, SecurityContext user) {
        NamedCache cache = scan.cache();
        List<Recommendation> advice = Recommendations.of(
                scan,
                upstreamScans,
                sampler.recent(cache, ADVICE_SECONDS),
                checker.historyOf(cache),
                key -> names.show(cache, key, showsKeysTo(user)));
        return CacheReport.of(scan, advice, keys);
    }

    @Override
    public void close() {
        sampler.close();
    }
}
