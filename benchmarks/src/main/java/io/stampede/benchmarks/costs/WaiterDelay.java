package io.stampede.benchmarks.costs;

import io.stampede.benchmarks.app.Clock;
import io.stampede.benchmarks.app.Contender;
import io.stampede.benchmarks.app.Fleet;
import io.stampede.benchmarks.app.Product;
import io.stampede.benchmarks.report.Options;
import io.stampede.benchmarks.report.Table;
import io.stampede.benchmarks.report.Timings;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.stream.LongStream;

/** How long after a load's end a caller on another node, who was waiting for it, has the value. */
final class WaiterDelay {

    private static final Duration TARGET = Duration.ofMillis(10);

    private final Semaphore begun = new Semaphore(0);
    private final Random random = new Random(1);
    private volatile Duration loadTime = Duration.ZERO;

    private WaiterDelay() {}

    static Table measure(Options options, Table targets) {
        Table table = new Table("A cold waiter on another node: delay after the load's end", "", "Median", "p90");
        for (Contender contender : List.of(Contender.LEASE, Contender.REDIS_LOCKING, Contender.REDISSON)) {
            Timings delays = new WaiterDelay().delays(contender, options.scaled(60));
            table.add(contender.label(), Table.time(delays.median()), Table.time(delays.at(0.9)));
            if (contender.isStampede()) {
                targets.target(
                        "A cold waiter's median delay",
                        Table.time(delays.median()),
                        "at most 10 ms",
                        delays.median() <= (double) TARGET.toNanos());
            }
        }
        return table;
    }

    private Timings delays(Contender contender, int rounds) {
        ExecutorService leader = Executors.newSingleThreadExecutor();
        try (Fleet fleet = new Fleet(contender, 2, node -> this::load, List.of())) {
            if (contender.isStampede()) {
                Clock.sleep(Fleet.SETTLING);
            }
            int unmeasured = Math.max(2, rounds / 3);
            long[] delays = new long[unmeasured + rounds];
            Arrays.setAll(delays, key -> round(fleet, leader, key));
            return new Timings(LongStream.of(delays).skip(unmeasured));
        } finally {
            leader.shutdown();
        }
    }

    private long round(Fleet fleet, Executor leader, long key) {
        // Varied, so that no interval of polling is in step with it.
        loadTime = Duration.ofMillis(20 + random.nextInt(50));
        CompletableFuture<Product> load =
                CompletableFuture.supplyAsync(() -> fleet.catalog(0).find(key), leader);
        begun.acquireUninterruptibly();
        Product product = fleet.catalog(1).find(key);
        long delay = System.nanoTime() - product.loadedAt();
        if (!product.equals(load.join())) {
            throw new IllegalStateException("The waiter loaded for itself");
        }
        return delay;
    }

    private Product load(long id) {
        begun.release();
        Clock.sleep(loadTime);
        return Product.of(id, 0);
    }
}
