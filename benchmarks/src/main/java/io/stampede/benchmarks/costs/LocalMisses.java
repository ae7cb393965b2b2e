package io.stampede.benchmarks.costs;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.stampede.Stampede;
import io.stampede.StampedeCache;
import io.stampede.benchmarks.app.Contender;
import io.stampede.benchmarks.app.Node;
import io.stampede.benchmarks.app.Order;
import io.stampede.benchmarks.app.Product;
import io.stampede.benchmarks.app.Source;
import io.stampede.benchmarks.costs.LocalServices.Service;
import io.stampede.benchmarks.report.Options;
import io.stampede.benchmarks.report.Table;
import io.stampede.benchmarks.report.Timings;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;
import java.util.function.LongConsumer;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.springframework.cache.caffeine.CaffeineCacheManager;
import org.springframework.core.task.VirtualThreadTaskExecutor;

/** The time of a miss in a full table, and of an eviction, in one process. All rows but one use a single thread. */
final class LocalMisses {

    private static final int ENTRIES = 10_000;
    private static final int CALLS = 4000;
    private static final int LIST_ENTRIES = 100;
    private static final int LIST_CALLS = 30;
    private static final int BEANS = 200;
    private static final int BATCH = 100;
    private static final int FIRST_JDK_WITH_VIRTUAL_THREADS = 21;

    /** The rows share these, so that one row alone gives the JIT compiler as much time as all do. */
    private static final int TURNS = 450;

    private static final Contender UNOBSERVED =
            Contender.LOCAL.variant("unobserved", "no observation", "management.observations.enable.stampede=false");

    /** What a contender does in one turn. Only the calls are timed. */
    private record Turn(int calls, Runnable before, Runnable timed) {}

    /** @param target how many times as fast as the peer Stampede is to be, or 0 for no target */
    private record Row(String name, String label, double target, Contender ours, Function<Contender, Turn> turn) {
        Row {
            name = "local-miss-" + name;
        }
    }

    private final List<Row> rows = new ArrayList<>(List.of(
            new Row("simple", "A miss", 0.33, Contender.LOCAL, this::find),
            new Row("unobserved", "A miss, with the observation off", 0, UNOBSERVED, this::find),
            new Row("direct", "A miss through `StampedeCache`", 0, Contender.LOCAL, this::direct),
            new Row("tags", "A miss with a tag", 0, Contender.LOCAL, each -> misses(service(each)::tagged)),
            new Row("future", "A miss of a `CompletableFuture`", 0, Contender.LOCAL, this::future),
            new Row("adopted", "A miss in an adopted cache", 0, Contender.CAFFEINE_ADOPTED, this::find),
            new Row("batch", "A batch of " + BATCH + " misses", 0, Contender.LOCAL, this::batch),
            new Row("list", "A miss of a list of " + BEANS + " beans", 0, Contender.LOCAL, this::list),
            new Row("eviction", "An eviction", 1, Contender.LOCAL, this::eviction)));

    private final Map<Contender, Node> nodes = new HashMap<>();
    private long nextId = 1_000_000;
    private final LongAdder loads = new LongAdder();
    private long expectedLoads;

    private final Source source = id -> {
        loads.increment();
        return new Product(id, "A product", 0, 0);
    };

    private LocalMisses() {
        if (Runtime.version().feature() >= FIRST_JDK_WITH_VIRTUAL_THREADS) {
            rows.add(new Row("virtual", "A miss on a virtual thread of its own", 0, Contender.LOCAL, this::virtual));
        }
    }

    static List<String> names() {
        return new LocalMisses().rows.stream().map(Row::name).toList();
    }

    static Table measure(Options options, List<String> names, Table targets) {
        LocalMisses misses = new LocalMisses();
        try {
            return misses.run(options, names, targets);
        } finally {
            misses.nodes.values().forEach(Node::close);
        }
    }

    private Table run(Options options, List<String> names, Table targets) {
        List<Row> chosen = rows.stream().filter(row -> names.contains(row.name)).toList();
        Turns turns = new Turns();
        Map<Row, Integer> calls = new HashMap<>();
        for (Row row : chosen) {
            for (Contender contender : List.of(row.ours, Contender.CAFFEINE)) {
                Turn turn = row.turn.apply(contender);
                turns.add(row.name + contender.id(), 1, turn.before, turn.timed);
                calls.put(row, turn.calls);
            }
        }
        Map<String, Timings> timings = turns.run(options.scaled(TURNS / chosen.size()));
        if (loads.sum() != expectedLoads) {
            throw new IllegalStateException(expectedLoads + " keys should have been loaded, and " + loads + " were");
        }
        Table table = new Table("Misses and evictions in one process", "", "Stampede", "Peer", "As fast");
        for (Row row : chosen) {
            int count = Objects.requireNonNull(calls.get(row));
            double ours = median(timings, row, row.ours) / count;
            double peer = median(timings, row, Contender.CAFFEINE) / count;
            table.add(row.label, Table.time(ours), Table.time(peer), Table.times(peer / ours));
            if (row.target > 0) {
                targets.target(
                        row.label + " in LOCAL, against Caffeine",
                        Table.times(peer / ours),
                        "at least " + Table.times(row.target),
                        peer / ours >= row.target);
            }
        }
        return table;
    }

    private static double median(Map<String, Timings> timings, Row row, Contender contender) {
        return Objects.requireNonNull(timings.get(row.name + contender.id())).median();
    }

    private Node node(Contender contender) {
        return nodes.computeIfAbsent(contender, unused -> {
            List<String> properties = new ArrayList<>(Node.holding(ENTRIES));
            if (contender.equals(Contender.LOCAL)) {
                properties.add("stampede.caches.lists.maximum-size=" + LIST_ENTRIES);
                properties.add("stampede.caches.direct.programmatic=true");
                properties.add("stampede.caches.direct.ttl=1h");
                return Node.start(contender, source, properties, LocalServices.Safe.class);
            }
            if (!contender.equals(Contender.CAFFEINE)) {
                return Node.start(contender, source, properties);
            }
            Node peer = Node.start(contender, source, properties, LocalServices.Plain.class);
            CaffeineCacheManager manager = peer.context().getBean(CaffeineCacheManager.class);
            manager.registerCustomCache("lists", caffeine(LIST_ENTRIES).build());
            manager.registerCustomCache("futures", caffeine(ENTRIES).buildAsync());
            return peer;
        });
    }

    private static Caffeine<Object, Object> caffeine(int entries) {
        return Caffeine.newBuilder().maximumSize(entries).expireAfterWrite(Duration.ofHours(1));
    }

    private Service service(Contender contender) {
        return node(contender).context().getBean(Service.class);
    }

    private Turn misses(LongConsumer call) {
        return misses(CALLS, () -> {}, call);
    }

    /** Each call is for a key that nobody has asked for. */
    private Turn misses(int calls, Runnable before, LongConsumer call) {
        return new Turn(calls, before, () -> {
            for (int i = 0; i < calls; i++) {
                call.accept(nextId++);
            }
            expectedLoads += calls;
        });
    }

    private Turn find(Contender contender) {
        return misses(node(contender).catalog()::find);
    }

    /** The calls run side by side on all cores, and their time includes the start of their threads. */
    private Turn virtual(Contender contender) {
        LongConsumer find = node(contender).catalog()::find;
        Executor threads = new VirtualThreadTaskExecutor();
        return new Turn(CALLS, () -> {}, () -> {
            CompletableFuture<?>[] calls = new CompletableFuture<?>[CALLS];
            for (int i = 0; i < CALLS; i++) {
                long id = nextId++;
                calls[i] = CompletableFuture.runAsync(() -> find.accept(id), threads);
            }
            CompletableFuture.allOf(calls).join();
            expectedLoads += CALLS;
        });
    }

    private Turn future(Contender contender) {
        Service service = service(contender);
        return misses(id -> service.future(id).join());
    }

    private Turn direct(Contender contender) {
        if (contender.isStampede()) {
            StampedeCache cache =
                    node(contender).context().getBean(Stampede.class).cache("direct");
            return misses(id -> cache.get(id, () -> source.load(id)));
        }
        org.springframework.cache.Cache cache = Objects.requireNonNull(
                node(contender).context().getBean(CaffeineCacheManager.class).getCache("direct"));
        return misses(id -> cache.get(id, () -> source.load(id)));
    }

    /** Every load gets objects of its own, because the JVM hashes an object faster the second time. */
    private Turn list(Contender contender) {
        Service service = service(contender);
        Queue<List<Order>> built = new ArrayDeque<>();
        Runnable build = () -> {
            for (int i = 0; i < LIST_CALLS; i++) {
                built.add(LongStream.range(nextId, nextId + BEANS)
                        .mapToObj(Order::of)
                        .collect(Collectors.toCollection(ArrayList::new)));
            }
        };
        return misses(LIST_CALLS, build, id -> service.list(id, built::remove));
    }

    /** Spring has no batches, so the peer is Caffeine's own {@code getAll}. */
    private Turn batch(Contender contender) {
        Cache<Long, Product> caffeine = caffeine(ENTRIES).build();
        Function<List<Long>, Map<Long, Product>> getAll = contender.isStampede()
                ? node(contender).context().getBean(LocalServices.Safe.class)::batch
                : ids -> caffeine.getAll(ids, missing -> LocalServices.loadAll(source, missing));
        return new Turn(CALLS / BATCH, () -> {}, () -> {
            for (int call = 0; call < CALLS / BATCH; call++) {
                List<Long> ids = new ArrayList<>(BATCH);
                for (int i = 0; i < BATCH; i++) {
                    ids.add(nextId++);
                }
                expectedLoads += getAll.apply(ids).size();
            }
        });
    }

    /** Each turn loads the keys that the last one has evicted, which shows that they were gone. */
    private Turn eviction(Contender contender) {
        Service service = service(contender);
        Runnable load = () -> {
            LongStream.range(0, CALLS).forEach(service::evictable);
            expectedLoads += CALLS;
        };
        return new Turn(CALLS, load, () -> LongStream.range(0, CALLS).forEach(service::evict));
    }
}
