package io.stampede.sample.demo;

import io.stampede.sample.catalogue.Catalogue;
import io.stampede.sample.catalogue.ProductTable;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** The callers of one catalogue in one run. Each has a thread, so a slow answer does not hold back the next caller. */
final class Crowd {

    /** What the crowd has seen so far. The lists have one element for each sample. */
    record Figures(
            long reads,
            long queries,
            long slowReads,
            long slowestMillis,
            long failures,
            List<Integer> demand,
            List<Long> waitMillis) {}

    private static final Log log = LogFactory.getLog(Crowd.class);
    private static final int MOST_CALLERS = 500;
    private static final long SLOW_MILLIS = 100;

    private final Catalogue catalogue;
    private final ProductTable table;
    private final long queriesBefore;
    private final AtomicLong reads = new AtomicLong();
    private final AtomicLong slowReads = new AtomicLong();
    private final AtomicLong failures = new AtomicLong();
    private final AtomicLong slowestSinceSample = new AtomicLong();
    private final List<Integer> demand = new CopyOnWriteArrayList<>();
    private final List<Long> waitMillis = new CopyOnWriteArrayList<>();
    private final ExecutorService callers = new ThreadPoolExecutor(
            0, MOST_CALLERS, 5, TimeUnit.SECONDS, new SynchronousQueue<>(), (read, pool) -> failures.incrementAndGet());
    private volatile long queries;

    /** Empties the catalogue's cache, so that every run starts alike. */
    Crowd(Catalogue catalogue, ProductTable table) {
        this.catalogue = catalogue;
        this.table = table;
        catalogue.forgetAll();
        queriesBefore = table.queries();
    }

    void read(String sku) {
        reads.incrementAndGet();
        callers.execute(() -> {
            long start = System.nanoTime();
            try {
                catalogue.find(sku);
            } catch (RuntimeException e) {
                if (failures.getAndIncrement() == 0) {
                    log.warn("A read failed. Further failures in this run are only counted.", e);
                }
            }
            long millis = Duration.ofNanos(System.nanoTime() - start).toMillis();
            slowestSinceSample.accumulateAndGet(millis, Math::max);
            if (millis > SLOW_MILLIS) {
                slowReads.incrementAndGet();
            }
        });
    }

    void sample() {
        queries = table.queries() - queriesBefore;
        demand.add(table.demand());
        waitMillis.add(slowestSinceSample.getAndSet(0));
    }

    /** Lets the reads in progress finish. */
    void disperse() {
        callers.shutdown();
    }

    boolean isGone() {
        return callers.isTerminated();
    }

    Figures figures() {
        List<Long> waits = List.copyOf(waitMillis);
        long slowest = waits.stream().reduce(0L, Math::max);
        return new Figures(reads.get(), queries, slowReads.get(), slowest, failures.get(), List.copyOf(demand), waits);
    }
}
