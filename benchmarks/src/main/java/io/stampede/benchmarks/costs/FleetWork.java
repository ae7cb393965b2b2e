package io.stampede.benchmarks.costs;

import io.stampede.StampedeSafe;
import io.stampede.benchmarks.app.Clock;
import io.stampede.benchmarks.app.Contender;
import io.stampede.benchmarks.app.Fleet;
import io.stampede.benchmarks.app.Product;
import io.stampede.benchmarks.report.Options;
import io.stampede.benchmarks.report.Table;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;

/** What loads, evictions, idle nodes and an open page ask of Redis, in fleets of several sizes. Calls come one at a time. */
final class FleetWork {

    private static final List<String> SETTINGS = List.of("stampede.upstreams.database.concurrency=8", Watching.EXPOSED);

    /** A second cache, whose loads need a permit. */
    static class Budgeted {

        @StampedeSafe(ttl = "1h", upstream = "database")
        public Product find(long id) {
            return Product.of(id, 0);
        }
    }

    private FleetWork() {}

    static Table measure(Options options, List<Integer> sizes) {
        Table table = new Table(
                "Redis's work for a LEASE fleet with near copies",
                "",
                "Nodes",
                "Client commands",
                "Commands in scripts",
                "Messages published",
                "Messages delivered",
                "CPU, us");
        for (int size : sizes) {
            try (Fleet fleet =
                    new Fleet(Contender.LEASE, size, node -> id -> Product.of(id, 0), SETTINGS, Budgeted.class)) {
                measure(fleet, options)
                        .forEach((what, work) -> table.add(
                                what,
                                size,
                                work.commands(),
                                work.scripted(),
                                work.published(),
                                work.delivered(),
                                work.cpuMicros()));
            }
        }
        return table;
    }

    private static Map<String, Work> measure(Fleet fleet, Options options) {
        IntConsumer load = key -> fleet.catalog(key).find(key);
        IntConsumer budgetedLoad =
                key -> fleet.node(key).context().getBean(Budgeted.class).find(key);
        IntConsumer eviction = key -> fleet.catalog(key + 1).evict(key);
        // Keys that are never measured, so that every node has connected and Redis knows every script.
        int spare = Integer.MAX_VALUE / 2;
        IntStream.range(spare, spare + 2 * fleet.size())
                .forEach(load.andThen(budgetedLoad).andThen(eviction));
        Clock.sleep(Fleet.SETTLING);

        int calls = options.scaled(500);
        Map<String, Work> work = new LinkedHashMap<>();
        try (RedisMeter meter = new RedisMeter(fleet.redis(), options.scaledSeconds(4))) {
            work.put("A miss and its load", meter.each(calls, load));
            work.put("The same on a budget with free permits", meter.each(calls, budgetedLoad));
            work.put(
                    "Another node's first read of that value",
                    meter.each(calls, key -> fleet.catalog(key + 1).find(key)));
            work.put("An eviction", meter.each(calls, eviction));
        }
        work.putAll(Watching.measure(fleet, options.scaledSeconds(20)));
        return work;
    }
}
