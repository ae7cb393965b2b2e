package io.stampede.benchmarks.rig;

import io.stampede.benchmarks.app.Product;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongFunction;

/**
 * The simulated upstream. By default a call takes 400 ms, 8 run at a time, and the rest queue in order. Its demand is the
 * calls running and queued. While it is unlimited, for a warm-up, nothing queues and nothing is recorded. The monitor covers the record.
 */
final class Upstream {

    static final Duration LOAD = Duration.ofMillis(400);
    static final int CAPACITY = 8;
    static final Duration SAMPLE = Duration.ofMillis(250);

    /** A call that was answered. Its time in the queue is part of it. */
    record Load(int node, long key, long began, long ended) {}

    private record Change(long at, int demand) {}

    private static final ThreadLocal<Long> LAST_CALL = ThreadLocal.withInitial(() -> Long.MIN_VALUE);

    private final AtomicLong version = new AtomicLong(1);
    private final List<Load> loads = new ArrayList<>();
    private final List<Change> changes = new ArrayList<>();
    private final List<Long> failures = new ArrayList<>();
    private volatile Duration loadTime = Duration.ZERO;
    private volatile LongFunction<Server> servers = always(Server.queueing(CAPACITY));
    private volatile double sigma;
    private volatile boolean limited;
    private volatile boolean closed;
    private long origin;
    private int demand;

    /** Whether this thread has called an upstream since that instant. */
    static boolean wasCalledSince(long instant) {
        return LAST_CALL.get() >= instant;
    }

    void unlimited(Duration time) {
        loadTime = time;
        limited = false;
    }

    /** Begins the measurement. */
    synchronized void open(Duration time) {
        loadTime = time;
        limited = true;
        origin = System.nanoTime();
        changes.add(new Change(origin, demand));
    }

    /** Begins the measurement on another server, with load times that are log-normal around their mean of 400 ms. */
    void open(Server other, double logSigma) {
        sigma = logSigma;
        openByKey(always(other));
    }

    /** Begins the measurement, with a server for each key. */
    void openByKey(LongFunction<Server> others) {
        servers = others;
        open(LOAD);
    }

    /** Changes the mean time of the calls that begin from now on. */
    void takes(Duration time) {
        loadTime = time;
    }

    /** Ends the measurement, and answers at once from now on so that their threads end. */
    synchronized void close() {
        if (limited && !closed) {
            changes.add(new Change(System.nanoTime(), demand));
        }
        closed = true;
    }

    /** Changes the data, and returns its new version. */
    long write() {
        return version.incrementAndGet();
    }

    Product load(int node, long key) {
        long began = System.nanoTime();
        LAST_CALL.set(began);
        if (!limited) {
            return query(Server.unlimited(), key);
        }
        change(1);
        try {
            Product product = query(servers.apply(key), key);
            answered(new Load(node, key, began, product.loadedAt()));
            return product;
        } finally {
            change(-1);
        }
    }

    synchronized long origin() {
        return origin;
    }

    /** In the order of their ends. */
    synchronized List<Load> loads() {
        return List.copyOf(loads);
    }

    synchronized int demand() {
        return demand;
    }

    synchronized int peak() {
        return changes.stream().mapToInt(Change::demand).max().orElse(0);
    }

    synchronized int failures() {
        return failures.size();
    }

    /** The share that failed of the calls that ended after this much of the measurement. */
    synchronized double failedShareAfter(Duration time) {
        long since = origin + time.toNanos();
        long failed = failures.stream().filter(at -> at >= since).count();
        long answered = loads.stream().filter(load -> load.ended >= since).count();
        return (double) failed / (double) (failed + answered);
    }

    /** The demand from that instant until now, averaged over time. */
    synchronized double meanDemandSince(long instant) {
        long now = System.nanoTime();
        double sum = 0;
        for (int i = 0; i < changes.size(); i++) {
            long until = i + 1 < changes.size() ? changes.get(i + 1).at : now;
            sum += (double) changes.get(i).demand * (double) Math.max(0, until - Math.max(instant, changes.get(i).at));
        }
        return sum / (double) (now - instant);
    }

    /** The highest demand in each {@link #SAMPLE} since the measurement began. */
    synchronized List<Integer> samples() {
        List<Integer> samples = new ArrayList<>();
        int standing = 0;
        for (Change change : changes) {
            int index = (int) ((change.at - origin) / SAMPLE.toNanos());
            while (samples.size() <= index) {
                samples.add(standing);
            }
            standing = change.demand;
            samples.set(index, Math.max(samples.get(index), standing));
        }
        return samples;
    }

    private Product query(Server on, long key) {
        AtomicLong seen = new AtomicLong();
        boolean served = on.serve(() -> {
            seen.set(version.get());
            return closed ? Duration.ZERO : timeOf(key);
        });
        if (!served) {
            failed();
            throw new IllegalStateException("The upstream failed, or did not answer in time");
        }
        return Product.of(key, seen.get());
    }

    /** The key seeds its time, so that every contender has the same work to do. */
    private Duration timeOf(long key) {
        double factor = Math.exp(sigma * new SplittableRandom(key).nextGaussian() - sigma * sigma / 2);
        return Duration.ofNanos((long) ((double) loadTime.toNanos() * factor));
    }

    private static LongFunction<Server> always(Server server) {
        return key -> server;
    }

    private synchronized void failed() {
        if (!closed) {
            failures.add(System.nanoTime());
        }
    }

    private synchronized void change(int by) {
        demand += by;
        if (!closed) {
            changes.add(new Change(System.nanoTime(), demand));
        }
    }

    private synchronized void answered(Load load) {
        if (!closed) {
            loads.add(load);
        }
    }
}
