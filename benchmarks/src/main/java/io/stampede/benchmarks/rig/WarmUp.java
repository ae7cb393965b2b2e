package io.stampede.benchmarks.rig;

import io.stampede.benchmarks.app.Catalog;
import io.stampede.benchmarks.app.Contender;
import io.stampede.benchmarks.app.Fleet;
import io.stampede.benchmarks.app.Node;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.stream.IntStream;

/**
 * Gives all keys the same age.
 *
 * <p>Stampede plans with the load times that it has measured, so each of its loads takes the real 400 ms, and all run
 * at once. A budget or an automatic limit would forbid that, so in the Redis modes they run on a further node that has none and then leaves.
 * The peers learn nothing from a load, and some would run these one at a time, so theirs take no time.
 */
final class WarmUp {

    /** A warm-up is a burst, and two at once would stretch each other. */
    private static final Object TURN = new Object();

    private final Trial trial;
    private final int keys;
    private final List<Catalog> catalogs;
    private final Runnable leave;

    WarmUp(Trial trial, Fleet fleet, int keys) {
        this.trial = trial;
        this.keys = keys;
        Contender contender = trial.contender();
        if (contender.isStampede() && contender.isShared()) {
            List<String> properties = new ArrayList<>(fleet.properties());
            contender.properties().stream()
                    .filter(each -> each.contains("stale"))
                    .forEach(properties::add);
            properties.addAll(List.of("stampede.redis.timeout=10s", "stampede.defaults.lease.duration=10s"));
            Node node = Node.start(Entrants.UNLIMITED, key -> trial.upstream().load(0, key), properties);
            trial.atEnd(node::close);
            node.catalog().find(-2);
            catalogs = List.of(node.catalog());
            leave = node::close;
        } else {
            catalogs = IntStream.range(0, contender.isShared() ? 1 : fleet.size())
                    .mapToObj(fleet::catalog)
                    .toList();
            leave = () -> {};
        }
    }

    /** Warms the keys and opens the upstream. Returns the time from the oldest value's load to the youngest's. */
    double run() {
        synchronized (TURN) {
            boolean atOnce = trial.contender().isStampede();
            trial.upstream().unlimited(atOnce ? Upstream.LOAD : Duration.ZERO);
            Executor threads = atOnce ? Threads.POOL : Runnable::run;
            List<CompletableFuture<Long>> loads = new ArrayList<>();
            for (Catalog catalog : catalogs) {
                IntStream.range(0, keys)
                        .forEach(key -> loads.add(CompletableFuture.supplyAsync(
                                () -> catalog.find(key).loadedAt(), threads)));
            }
            var ends = loads.stream().mapToLong(CompletableFuture::join).summaryStatistics();
            Threads.POOL.execute(leave);
            trial.upstream().open(Upstream.LOAD);
            return (double) (ends.getMax() - ends.getMin());
        }
    }
}
