package io.stampede.benchmarks.rig;

import io.stampede.benchmarks.app.Catalog;
import io.stampede.benchmarks.app.Clock;
import io.stampede.benchmarks.app.Contender;
import io.stampede.benchmarks.app.Fleet;
import io.stampede.benchmarks.app.Product;
import io.stampede.benchmarks.report.Options;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.awaitility.Awaitility;

/** Halfway through a load, the data changes and its key is evicted. The load's result is then out of date. */
final class EvictionRace implements Scenario {

    private final int rounds;

    EvictionRace(Options options) {
        rounds = options.scaled(10);
    }

    @Override
    public String name() {
        return "eviction-race";
    }

    @Override
    public String title() {
        return "An eviction races a load: rounds in which the old value stays";
    }

    @Override
    public List<String> columns() {
        return List.of("Evicted on the loading node", "Evicted on another node");
    }

    @Override
    public List<Contender> contenders() {
        return Stream.concat(
                        Entrants.withPeers(Contender.LEASE, Contender.XFETCH, Contender.LOCAL, Contender.REDIS_ADOPTED)
                                .stream(),
                        Stream.of(Contender.REDIS_IMMEDIATE))
                .filter(contender -> !contender.equals(Contender.CAFFEINE_STALE))
                .toList();
    }

    @Override
    public Wave wave(Contender contender) {
        return Wave.LIGHT;
    }

    @Override
    public Supplier<List<Object>> prepare(Trial trial) {
        Fleet fleet = trial.start(Duration.ofMinutes(10));
        Upstream upstream = trial.upstream();
        return () -> {
            upstream.open(Upstream.LOAD);
            int here = 0;
            int there = 0;
            for (long round = 0; round < rounds; round++) {
                here += oldValueStays(upstream, fleet.catalog(0), fleet.catalog(0), 2 * round) ? 1 : 0;
                there += oldValueStays(upstream, fleet.catalog(0), fleet.catalog(1), 2 * round + 1) ? 1 : 0;
            }
            upstream.close();
            if (trial.contender().isStampede()) {
                int broken = here + (trial.contender().isShared() ? there : 0);
                trial.target(
                        trial.contender().isShared() ? "old value stays" : "old value stays on the evicting node",
                        "" + broken,
                        "0",
                        broken == 0);
            }
            return List.of(here + " of " + rounds, there + " of " + rounds);
        };
    }

    private static boolean oldValueStays(Upstream upstream, Catalog reader, Catalog writer, long key) {
        CompletableFuture<Product> load = CompletableFuture.supplyAsync(() -> reader.find(key), Threads.POOL);
        Awaitility.await("the load's start").pollInterval(Duration.ofMillis(10)).until(() -> upstream.demand() > 0);
        Clock.sleep(Upstream.LOAD.dividedBy(2));
        long version = upstream.write();
        writer.evict(key);
        load.join();
        // Some peers write and evict without waiting for Redis.
        Clock.sleep(Duration.ofMillis(200));
        return reader.find(key).version() < version;
    }
}
