package io.stampede.benchmarks.costs;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.stampede.Stampede;
import io.stampede.StampedeCache;
import io.stampede.benchmarks.app.Contender;
import io.stampede.benchmarks.app.Node;
import io.stampede.benchmarks.app.Product;
import io.stampede.benchmarks.app.Source;
import io.stampede.benchmarks.costs.HitRows.Channel;
import io.stampede.benchmarks.costs.HitRows.Filter;
import io.stampede.benchmarks.costs.HitRows.Query;
import io.stampede.benchmarks.report.Options;
import io.stampede.benchmarks.report.Table;
import io.stampede.benchmarks.report.Timings;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.CacheManager;
import org.springframework.cache.caffeine.CaffeineCacheManager;

/** The time of a hit in {@code LOCAL}, for each kind of key and each way of calling, in turns with its peer. */
final class LocalHitTime {

    private static final String PREFIX = "local-hit-";
    private static final int KEYS = 1024;
    private static final int MANY = 100;
    private static final long[] IDS =
            new Random(1).longs(1_000_000, 10_000_000).distinct().limit(KEYS).toArray();

    /** Lists that overlap, and between them hold every id. */
    private static final List<List<Long>> LISTS = IntStream.range(0, KEYS / 16)
            .mapToObj(list -> IntStream.range(0, MANY)
                    .mapToObj(i -> IDS[(16 * list + i) % KEYS])
                    .toList())
            .toList();

    private static final List<Row> ROWS = List.of(
            new Row("simple", "A `long` key", 3, KEYS, side -> i -> side.bean.byId(IDS[i])),
            new Row("tags", "A `long` key, with a tag", 0, KEYS, side -> i -> side.bean.tagged(IDS[i])),
            new Row("two", "A string and a `long`", 0, KEYS, side -> i -> side.bean.byTwo("eu-west", IDS[i])),
            new Row("record", "A record with an enum", 2, KEYS, side -> i -> side.bean.byRecord(query(i))),
            new Row("list", "A list of 5 ids", 1.5, KEYS, side -> i -> side.bean.byList(fiveIds(i))),
            new Row("bean", "A bean with a list of 5 ids", 1.5, KEYS, side -> i -> side.bean.byBean(filter(i))),
            new Row("long-list", "A list of 100 ids", 1, LISTS.size(), side -> i -> side.bean.byList(manyIds(i))),
            new Row(
                    "future",
                    "A `CompletableFuture`",
                    0,
                    KEYS,
                    side -> i -> side.bean.future(IDS[i]).join()),
            new Row(
                    "mono",
                    "A `Mono`",
                    2,
                    KEYS,
                    side -> i -> side.bean.mono(IDS[i]).block()),
            new Row(
                    "background",
                    "A `Mono`, with `refresh = BACKGROUND`",
                    0,
                    KEYS,
                    side -> i -> side.bean.monoInBackground(IDS[i]).block()),
            new Row("batch", "A batch of 100, against Caffeine's `getAll`", 0.7, LISTS.size(), side -> side.batch),
            new Row("get", "`StampedeCache.get`, against Spring's `Cache.get`", 1, KEYS, side -> side.get));

    /** The rows' names on the command line. */
    static final List<String> NAMES =
            ROWS.stream().map(row -> PREFIX + row.name).toList();

    /**
     * @param target how many times as fast as the peer Stampede should be, or 0 if the row has no target
     * @param calls the number of calls in one pass, each of which has another key
     */
    private record Row(String name, String label, double target, int calls, Function<Side, Call> call) {}

    private interface Call extends IntFunction<@Nullable Object> {}

    /** One application, with the calls for which Stampede and its peer have different interfaces. */
    private record Side(String name, HitRows bean, Call batch, Call get) {}

    private LocalHitTime() {}

    /** Measures the rows whose {@link #NAMES} are among the chosen ones. */
    static Table measure(Options options, Table targets, List<String> chosen) {
        List<Row> rows =
                ROWS.stream().filter(row -> chosen.contains(PREFIX + row.name)).toList();
        AtomicLong loads = new AtomicLong();
        Source source = id -> Product.of(id, loads.incrementAndGet());
        List<String> programmatic = List.of("stampede.caches.get.programmatic=true", "stampede.caches.get.ttl=1h");
        Map<String, Timings> times;
        try (Node ours = Node.start(Contender.LOCAL, source, programmatic, HitRows.ByStampede.class);
                Node theirs = Node.start(Contender.CAFFEINE_SYNC, source, List.of(), HitRows.BySpring.class)) {
            List<Side> sides = List.of(stampede(ours, source), peer(theirs, source));
            Turns turns = new Turns();
            for (Row row : rows) {
                for (Side side : sides) {
                    Runnable pass = pass(row.calls, row.call.apply(side));
                    pass.run();
                    turns.add(row.name + side.name, 10, () -> {}, pass);
                }
            }
            long filled = loads.get();
            times = turns.run(options.scaled(200));
            if (loads.get() != filled) {
                throw new IllegalStateException((loads.get() - filled) + " calls were no hits");
            }
        }
        Table table = new Table("A hit in this process", "", "Stampede LOCAL, ns", "Peer, ns", "Times as fast");
        for (Row row : rows) {
            double own =
                    Objects.requireNonNull(times.get(row.name + "Stampede")).median() / row.calls;
            double peer = Objects.requireNonNull(times.get(row.name + "Peer")).median() / row.calls;
            table.add(row.label, own, peer, Table.times(peer / own));
            if (row.target > 0) {
                targets.target(
                        "A hit: " + row.label,
                        Table.times(peer / own),
                        Table.times(row.target),
                        peer / own >= row.target);
            }
        }
        return table;
    }

    /** Keeps the latest results, so that the compiler cannot leave out the work of making them. */
    private static Runnable pass(int calls, Call call) {
        @Nullable Object[] results = new Object[8];
        return () -> {
            for (int i = 0; i < calls; i++) {
                results[i % results.length] = Objects.requireNonNull(call.apply(i));
            }
        };
    }

    private static Side stampede(Node node, Source source) {
        HitRows bean = node.context().getBean(HitRows.class);
        StampedeCache cache = node.context().getBean(Stampede.class).cache("get");
        return new Side(
                "Stampede", bean, i -> bean.batch(LISTS.get(i)), i -> cache.get(IDS[i], () -> source.load(IDS[i])));
    }

    private static Side peer(Node node, Source source) {
        HitRows bean = node.context().getBean(HitRows.class);
        CaffeineCacheManager manager = (CaffeineCacheManager) node.context().getBean(CacheManager.class);
        Caffeine<Object, Object> builder =
                Caffeine.newBuilder().maximumSize(10_000).expireAfterWrite(Duration.ofHours(1));
        for (String name : List.of("future", "mono", "background")) {
            manager.registerCustomCache(name, builder.buildAsync());
        }
        Cache<Long, Product> products = builder.build();
        var cache = Objects.requireNonNull(manager.getCache("get"));
        return new Side(
                "Peer",
                bean,
                i -> products.getAll(LISTS.get(i), missing -> bean.batch(List.copyOf(missing))),
                i -> cache.get(IDS[i], () -> source.load(IDS[i])));
    }

    private static Query query(int call) {
        return new Query(call % 2 == 0 ? Channel.WEB : Channel.APP, IDS[call]);
    }

    private static List<Long> fiveIds(int call) {
        long id = IDS[call];
        return List.of(id, id + 1, id + 2, id + 3, id + 4);
    }

    private static Filter filter(int call) {
        return new Filter("eu-west", new ArrayList<>(fiveIds(call)));
    }

    private static List<Long> manyIds(int call) {
        return LongStream.range(IDS[call], IDS[call] + MANY).boxed().toList();
    }
}
