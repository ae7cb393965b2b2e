package io.stampede.benchmarks.costs;

import static java.util.Objects.requireNonNull;

import io.stampede.benchmarks.app.Clock;
import io.stampede.benchmarks.app.Contender;
import io.stampede.benchmarks.app.Fleet;
import io.stampede.benchmarks.app.Node;
import io.stampede.benchmarks.report.Options;
import io.stampede.benchmarks.report.Table;
import io.stampede.core.cache.Caches;
import io.stampede.testing.RedisProxy;
import io.stampede.testing.RedisServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** How long cold keys take under a budget of 8 when Redis is far away, against the same when it is near. */
final class DistantRedis {

    private DistantRedis() {}

    static Table measure(Options options) {
        Table table = new Table(
                "Cold keys of 20 ms under a budget of 8",
                "Nodes",
                "Added round trip",
                "Time",
                "Loads",
                "Peak",
                "Outages");
        for (int nodes = 1; nodes <= 2; nodes++) {
            try (RedisServer redis = RedisServer.start();
                    RedisProxy proxy = new RedisProxy(redis)) {
                addRows(table, proxy, nodes, options.scaled(400));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
        return table;
    }

    private static void addRows(Table table, RedisProxy proxy, int size, int keys) {
        Burst burst = new Burst(Duration.ofMillis(20));
        List<String> settings = new ArrayList<>(Burst.budget(8));
        settings.addAll(List.of(proxy.properties()));
        List<Node> nodes = Stream.generate(() -> Node.start(Contender.LEASE, burst::load, settings))
                .limit(size)
                .toList();
        try {
            Burst.Call call = (thread, id) -> nodes.get(thread % size).catalog().find(id);
            burst.run(keys, 1, call); // for the compiler
            for (int millis : List.of(0, 150)) {
                proxy.delay(Duration.ofMillis(millis / 2));
                Clock.sleep(Fleet.SETTLING.plusSeconds(1));
                Burst.Result result = burst.run(keys, 1, call);
                long outages = nodes.stream()
                        .mapToLong(node -> requireNonNull(
                                        node.context().getBean(Caches.class).redis())
                                .outages())
                        .sum();
                table.add(size, millis + " ms", Table.time(result.nanos()), result.loads(), result.peak(), outages);
            }
        } finally {
            nodes.forEach(Node::close);
        }
    }
}
