package io.stampede.monitor.endpoint;

import io.stampede.core.cache.CacheWrite;
import io.stampede.core.cache.Caches;
import io.stampede.core.cache.NamedCache;
import io.stampede.core.store.Peers;
import io.stampede.monitor.advice.Recommendation;
import io.stampede.monitor.advice.Recommendations;
import io.stampede.monitor.changes.RefreshChecker;
import io.stampede.monitor.endpoint.Overview.RedisReport;
import io.stampede.monitor.endpoint.Overview.UpstreamReport;
import io.stampede.monitor.fleet.Tree;
import io.stampede.monitor.fleet.TreeCodec;
import io.stampede.monitor.stats.CacheScan;
import io.stampede.monitor.stats.DemandRecorder;
import io.stampede.monitor.stats.KeyOrder;
import io.stampede.monitor.stats.Ranking;
import io.stampede.monitor.stats.Sampler;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.util.function.SingletonSupplier;

/**
 * Gives this node's answer to a {@link SurveyQuestion}. No key leaves in clear unless this node's own settings
 * allow it. An answer has an {@code overview}, or else just one of the fields that the constants below name.
 */
public final class NodeReporter implements AutoCloseable {

    /** The answer of a node that hides keys from a user who sees them elsewhere. */
    static final String HIDES_KEYS = "hidesKeys";

    /** Holds the message of a bad request. */
    static final String REFUSED = "refused";

    /** Holds the reason why there is no report. */
    static final String PROBLEM = "problem";

    static final String EVICTED = "evicted";

    private static final int RATE_SECONDS = 5;
    private static final int ADVICE_SECONDS = 60;

    private final Caches caches;
    private final Sampler sampler;
    private final RefreshChecker checker;
    private final KeyFormatter keys;
    private final KeyVisibility visibility;
    private final Supplier<@Nullable Peers> peers;
    private final Supplier<@Nullable Integer> port;
    private final Supplier<List<OtherCache>> otherCaches;
    private final String idWithoutFleet = UUID.randomUUID().toString().substring(0, 8);

    /** Found on first use, because finding the host's name can be slow and would delay start-up. */
    private final SingletonSupplier<String> process =
            SingletonSupplier.of(() -> ManagementFactory.getRuntimeMXBean().getName());

    /**
     * @param tenants whether the application has a {@code KeyScope}
     * @param peers gives the nodes of the fleet, or null while no cache uses Redis
     * @param port gives the port of the web server, or null while none runs
     */
    public NodeReporter(
            Caches caches,
            DemandRecorder recorder,
            RefreshChecker checker,
            boolean tenants,
            KeyVisibility visibility,
            Supplier<@Nullable Peers> peers,
            Supplier<@Nullable Integer> port,
            Supplier<List<OtherCache>> otherCaches) {
        this.caches = caches;
        this.checker = checker;
        this.visibility = visibility;
        this.peers = peers;
        this.port = port;
        this.otherCaches = otherCaches;
        keys = new KeyFormatter(tenants, peers);
        sampler = new Sampler(caches, recorder);
        checker.start();
    }

    Caches caches() {
        return caches;
    }

    KeyFormatter keys() {
        return keys;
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
        return new Overview.Node(fleet == null ? idWithoutFleet : fleet.name(), process.obtain(), port.get());
    }

    /** An answer that is too large loses its last keys until it fits, and then its list of other caches. */
    public byte[] answerEncoded(byte[] bytes) {
        SurveyQuestion question = SurveyQuestion.from(TreeCodec.decode(bytes).orElseThrow());
        if (!question.secret().equals(keys.secretId())) {
            keys.useFleetSecret();
        }
        Tree answer = answer(question);
        Optional<byte[]> encoded = TreeCodec.encode(answer);
        for (int most = question.limit(); encoded.isEmpty() && most > 0; most /= 2) {
            encoded = TreeCodec.encode(shortened(answer, most / 2));
        }
        Tree overview = answer.tree("overview").with(SurveyResult.OTHER_CACHES, List.of());
        return encoded.or(() -> TreeCodec.encode(shortened(answer.with("overview", overview), 0)))
                .or(() -> TreeCodec.encode(Tree.EMPTY.with(PROBLEM, "Its report is too large to send.")))
                .orElseThrow();
    }

    private static Tree shortened(Tree answer, int mostKeys) {
        return SurveyResult.withCaches(
                answer.with("shortened", true),
                cache -> cache.with(
                        "keys", cache.list("keys").stream().limit(mostKeys).toList()));
    }

    Tree answer(SurveyQuestion question) {
        if (question.viewer().seesKeys() && !visibility.showsTo(question.viewer())) {
            return Tree.EMPTY.with(HIDES_KEYS, true);
        }
        List<CacheGroup> groups = CacheGroup.all(caches, question.caches());
        try {
            return switch (question.kind()) {
                case SurveyQuestion.OVERVIEW, SurveyQuestion.CACHE ->
                    Tree.EMPTY.with("overview", overview(groups, question));
                case SurveyQuestion.PAGE ->
                    Tree.of(DashboardData.of(overview(groups, question), groups, sampler.history(), caches.time()));
                case SurveyQuestion.EVICT ->
                    Tree.EMPTY.with(EVICTED, question.caches().stream().anyMatch(name -> evict(name, question.key())));
                default -> Tree.EMPTY.with(PROBLEM, "Its release of Stampede does not know this request.");
            };
        } catch (RefusedRequestException refused) {
            return Tree.EMPTY.with(REFUSED, String.valueOf(refused.getMessage()));
        }
    }

    /** The node that holds the key evicts it, so that the key need not be sent to the node that asks. */
    boolean evict(String name, String fingerprint) {
        NamedCache cache = caches.find(name);
        Object key = cache == null ? null : keys.held(cache, fingerprint).orElse(null);
        if (cache == null || key == null) {
            return false;
        }
        caches.writes().apply(List.of(CacheWrite.evict(cache, null, key))).join();
        return true;
    }

    /** A cache's whole group is scanned, since its advice counts the loads of all caches that share its upstream. */
    private Overview overview(List<CacheGroup> groups, SurveyQuestion question) {
        List<CacheReport> reports = new ArrayList<>();
        List<UpstreamReport> upstreams = new ArrayList<>();
        for (CacheGroup group : groups) {
            if (group.caches().stream().map(NamedCache::name).anyMatch(question::covers)) {
                List<CacheScan> scans = group.caches().stream()
                        .map(cache -> new CacheScan(
                                sampler.recent(cache, RATE_SECONDS), group.forecast(), ranking(cache, question)))
                        .toList();
                scans.stream()
                        .filter(scan -> question.covers(scan.cache().name()))
                        .map(scan -> report(scan, group.upstream() == null ? List.of(scan) : scans, question))
                        .forEach(reports::add);
            }
            if (group.upstream() != null && !question.kind().equals(SurveyQuestion.CACHE)) {
                upstreams.add(UpstreamReport.of(group.upstream(), group));
            }
        }
        reports.sort(Comparator.comparing(CacheReport::name));
        List<OtherCache> others = otherCaches.get().stream()
                .filter(other -> question.covers(other.name()))
                .toList();
        return new Overview(node(), reports, upstreams, RedisReport.of(caches.redis()), others);
    }

    /** A question about one cache says which of its keys to list. The page lists each cache's most read keys. */
    private Ranking ranking(NamedCache cache, SurveyQuestion question) {
        boolean covered = question.covers(cache.name());
        int limit = covered ? Math.max(0, Math.min(question.limit(), ReportScope.NODE.largestLimit())) : 0;
        if (!covered || !question.kind().equals(SurveyQuestion.CACHE)) {
            return new Ranking(any -> true, KeyOrder.RATE, limit);
        }
        boolean seesKeys = question.viewer().seesKeys();
        return new Ranking(
                question.key().isEmpty() ? any -> true : keys.matching(cache, question.key(), seesKeys),
                KeyOrder.named(question.sort()).orElse(KeyOrder.HITS),
                limit);
    }

    private CacheReport report(CacheScan scan, List<CacheScan> upstreamScans, SurveyQuestion question) {
        NamedCache cache = scan.cache();
        Function<Object, String> printer =
                key -> keys.print(cache, key, question.viewer().seesKeys());
        List<Recommendation> advice = Recommendations.of(
                scan,
                upstreamScans,
                question.kind().equals(SurveyQuestion.CACHE) ? List.of(cache) : caches.all(),
                sampler.recent(cache, ADVICE_SECONDS),
                checker.historyOf(cache),
                printer);
        List<KeyReport> listed = scan.rankedKeys().stream()
                .map(key -> KeyReport.of(printer.apply(key.key()), key))
                .toList();
        return CacheReport.of(scan, advice, question.kind().equals(SurveyQuestion.OVERVIEW) ? null : listed);
    }

    @Override
    public void close() {
        sampler.close();
    }
}
