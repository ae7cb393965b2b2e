package io.stampede.benchmarks.costs;

import io.stampede.benchmarks.app.Contender;
import io.stampede.benchmarks.app.RawRedis;
import io.stampede.benchmarks.report.Options;
import io.stampede.benchmarks.report.Table;
import io.stampede.testing.RedisCluster;
import io.stampede.testing.RedisServer;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongConsumer;
import java.util.function.ObjLongConsumer;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.springframework.core.task.VirtualThreadTaskExecutor;

/** Times the calls that go to Redis, in turns with {@code @Cacheable} on the same server. A load takes no time. */
final class RedisCalls {

    private enum Kind {
        /** Every call has a new key, and must load. */
        MISS,
        /** Every call has a batch of new keys, and must load them all. */
        BATCH,
        /** The keys are loaded beforehand, and no call may load. */
        HIT,
        /** Three nodes have read each key just before its turn. */
        EVICTION
    }

    /**
     * @param calls in one turn
     * @param keys how many keys the hits go round
     * @param target how many times as fast as the peer Stampede is to be
     */
    private record Row(
            String name, Kind kind, int threads, int calls, int keys, double target, ObjLongConsumer<RedisSide> call) {}

    /** The means of one turn's calls. */
    private record Turn(double nanos, double redisMicros) {}

    private static final String CPU_ROW = "redis-miss-50";
    private static final double MOST_CPU_MICROS = 30;
    private static final int MOST_THREADS = 64;

    /** A prime, so that steps of this length visit every key before they come back to the first. */
    private static final long STRIDE = 7919;

    private static final List<Row> ROWS = List.of(
            new Row("redis-miss-1", Kind.MISS, 1, 500, 0, 1, (side, id) -> side.catalog.find(id)),
            new Row("redis-miss-list", Kind.MISS, 1, 100, 0, 1, (side, id) -> side.services.lines(id)),
            new Row("redis-miss-tag", Kind.MISS, 1, 500, 0, 1, (side, id) -> side.services.tagged(id)),
            new Row("redis-miss-batch", Kind.BATCH, 1, 10, 0, 1, RedisSide::findBatch),
            new Row("redis-hit-record", Kind.HIT, 1, 1000, 1024, 1, (side, id) -> side.services.remote(id)),
            new Row("redis-hit-list", Kind.HIT, 1, 200, 256, 2, (side, id) -> side.services.remoteLines(id)),
            new Row("redis-miss-64", Kind.MISS, 64, 4000, 0, 1, (side, id) -> side.catalog.find(id)),
            new Row(CPU_ROW, Kind.MISS, 50, 4000, 0, 1, (side, id) -> side.catalog.find(id)),
            new Row("redis-hit-many", Kind.HIT, 64, 8000, 30_000, 1.5, (side, id) -> side.services.oneOfMany(id)),
            new Row("redis-evict", Kind.EVICTION, 64, 3000, 0, 1, (side, id) -> side.catalog.evict(id)));

    static final List<String> NAMES = ROWS.stream().map(Row::name).toList();

    private final ExecutorService pool = Executors.newFixedThreadPool(MOST_THREADS);
    private final Executor threads;
    private final List<RawRedis> servers;
    private final Options options;
    private long nextId;

    private RedisCalls(List<RedisServer> servers, Options options) {
        this.servers = servers.stream().map(RawRedis::to).toList();
        this.options = options;
        threads = isVirtual(options) ? new VirtualThreadTaskExecutor() : pool;
    }

    /** Refuses a wrong option before any part has run. */
    static void check(Options options) {
        options.require(topology(options).matches("single|cluster"), "--redis takes single or cluster");
        options.require(client(options).matches("lettuce|jedis"), "--client takes lettuce or jedis");
        options.require(threadKind(options).matches("platform|virtual"), "--threads takes platform or virtual");
        int jdk = Runtime.version().feature();
        options.require(
                !isVirtual(options) || jdk >= 21,
                "--threads virtual needs JDK 21 or later, and this is JDK " + jdk + ". Set JAVA_HOME to a newer one");
    }

    static Table measure(Options options, List<String> names, Table targets) {
        if (topology(options).equals("cluster")) {
            try (RedisCluster cluster = RedisCluster.start()) {
                return new RedisCalls(cluster.primaries(), options).run(cluster.properties(), names, targets);
            }
        }
        try (RedisServer server = RedisServer.start()) {
            return new RedisCalls(List.of(server), options).run(server.properties(), names, targets);
        }
    }

    private static String topology(Options options) {
        return String.join(",", options.list("--redis", "single"));
    }

    private static String threadKind(Options options) {
        return String.join(",", options.list("--threads", "platform"));
    }

    private static boolean isVirtual(Options options) {
        return threadKind(options).equals("virtual");
    }

    private static String client(Options options) {
        return String.join(",", options.list("--client", "lettuce"));
    }

    private Table run(String[] connection, List<String> names, Table targets) {
        List<String> properties = new ArrayList<>(List.of(connection));
        properties.addAll(RedisServices.PROPERTIES);
        properties.add("catalog.immediate-writes=true");
        properties.add("spring.data.redis.client-type=" + client(options));
        properties.add("spring.threads.virtual.enabled=" + isVirtual(options));
        Table table = new Table(
                "Calls that go to Redis from " + threadKind(options) + " threads, in us for each",
                "",
                "Threads",
                "Stampede",
                "@Cacheable",
                "As fast",
                "Redis's CPU",
                "For @Cacheable");
        try (RedisSide ours = new RedisSide(Contender.LEASE, properties);
                RedisSide peer = new RedisSide(Contender.REDIS, properties)) {
            ROWS.stream().filter(row -> names.contains(row.name)).forEach(row -> add(row, ours, peer, table, targets));
        } finally {
            pool.shutdown();
            servers.forEach(RawRedis::close);
        }
        return table;
    }

    private void add(Row row, RedisSide ours, RedisSide peer, Table table, Table targets) {
        for (RedisSide side : List.of(ours, peer)) {
            side.growTo(row.kind == Kind.EVICTION ? 3 : 1);
            inParallel(MOST_THREADS, 0, row.keys, id -> row.call.accept(side, id));
        }
        warmUp(row, ours, peer);
        List<List<Turn>> rounds = roundsFor(options.scaledSeconds(3), row, ours, peer);
        double ratio = median(rounds, round -> round.get(1).nanos / round.get(0).nanos);
        double cpu = median(rounds, round -> round.get(0).redisMicros);
        table.add(
                row.name,
                row.threads,
                median(rounds, round -> round.get(0).nanos / 1000),
                median(rounds, round -> round.get(1).nanos / 1000),
                Table.times(ratio),
                cpu,
                median(rounds, round -> round.get(1).redisMicros));
        if (row.name.equals(CPU_ROW)) {
            targets.target(
                    row.name + ", Redis's CPU",
                    Table.time(1000 * cpu),
                    Table.time(1000 * MOST_CPU_MICROS),
                    cpu <= MOST_CPU_MICROS);
        } else {
            targets.target(row.name, Table.times(ratio), Table.times(row.target), ratio >= row.target);
        }
    }

    /**
     * Goes on until the JIT compiler has been all but idle for two seconds in a row, or for 20 seconds at most. One second
     * would not do, because a long compilation is counted only when it ends.
     */
    private void warmUp(Row row, RedisSide ours, RedisSide peer) {
        long end = System.nanoTime() + options.scaledSeconds(20).toNanos();
        int quietSeconds = 0;
        while (quietSeconds < 2 && System.nanoTime() < end) {
            long before = ManagementFactory.getCompilationMXBean().getTotalCompilationTime();
            roundsFor(Duration.ofSeconds(1), row, ours, peer);
            long millis = ManagementFactory.getCompilationMXBean().getTotalCompilationTime() - before;
            quietSeconds = millis < 200 ? quietSeconds + 1 : 0;
        }
    }

    /** Each round is a turn of Stampede and then one of the peer, on the same ids. */
    private List<List<Turn>> roundsFor(Duration time, Row row, RedisSide ours, RedisSide peer) {
        List<List<Turn>> rounds = new ArrayList<>();
        for (long end = System.nanoTime() + time.toNanos(); System.nanoTime() < end; nextId += row.calls) {
            rounds.add(Stream.of(ours, peer).map(side -> turn(row, side)).toList());
        }
        return rounds;
    }

    private Turn turn(Row row, RedisSide side) {
        if (row.kind == Kind.EVICTION) {
            inParallel(MOST_THREADS, nextId, row.calls, side::findOnEveryNode);
        }
        long loadsBefore = side.loads();
        double cpuBefore = cpuMicros();
        long began = System.nanoTime();
        inParallel(
                row.threads,
                nextId,
                row.calls,
                id -> row.call.accept(side, row.kind == Kind.HIT ? id * STRIDE % row.keys : id));
        double nanos = (double) (System.nanoTime() - began);
        Turn turn = new Turn(nanos / row.calls, (cpuMicros() - cpuBefore) / row.calls);
        long loads = side.loads() - loadsBefore;
        long loadsPerCall = switch (row.kind) {
            case MISS -> 1;
            case BATCH -> RedisServices.BATCH;
            case HIT, EVICTION -> 0;
        };
        if (loads != loadsPerCall * row.calls) {
            throw new IllegalStateException(row.name + " made " + loads + " loads in " + row.calls + " calls");
        }
        return turn;
    }

    private void inParallel(int callers, long firstId, int calls, LongConsumer call) {
        AtomicLong next = new AtomicLong(firstId);
        Runnable caller = () -> {
            for (long id = next.getAndIncrement(); id < firstId + calls; id = next.getAndIncrement()) {
                call.accept(id);
            }
        };
        IntStream.range(0, callers)
                .mapToObj(unused -> CompletableFuture.runAsync(caller, threads))
                .toList()
                .forEach(CompletableFuture::join);
    }

    private double cpuMicros() {
        return servers.stream().mapToDouble(RedisMeter::cpuMicros).sum();
    }

    private static double median(List<List<Turn>> rounds, ToDoubleFunction<List<Turn>> figure) {
        return rounds.stream().mapToDouble(figure).sorted().toArray()[rounds.size() / 2];
    }
}
