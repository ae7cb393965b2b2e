package io.stampede.benchmarks.rig;

import io.stampede.benchmarks.app.Clock;
import io.stampede.benchmarks.app.Product;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The reference upstream: 400 ms a call, 8 at a time, and the rest queue in order. Its demand is the calls running and
 * queued. While it is unlimited, for a warm-up, nothing queues and nothing is recorded. The monitor covers the record.
 */
final class Upstream {

    static final Duration LOAD = Duration.ofMillis(400);
    static final int CAPACITY = 8;
    static final Duration SAMPLE = Duration.ofMillis(250);

    /** A call that was answered. Its time in the queue is part of it. */
    record Load(int node, long key, long began, long ended) {}

    private record Change(long at, int demand) {}

    private static final ThreadLocal<Long> LAST_CALL = ThreadLocal.withInitial(() -> Long.MIN_VALUE);

    private final Semaphore slots = new Semaphore(CAPACITY, true);
    private final AtomicLong version = new AtomicLong(1);
    private final List<Load> loads = new ArrayList<>();
    private final List<Change> changes = new ArrayList<>();
    private volatile Duration loadTime = Duration.ZERO;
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
            return query(key);
        }
        change(1);
        slots.acquireUninterruptibly();
        try {
            Product product = query(key);
            answered(new Load(node, key, began, product.loadedAt()));
            return product;
        } finally {
            slots.release();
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

    private Product query(long key) {
        long seen = version.get();
        Clock.sleep(closed ? Duration.ZERO : loadTime);
        return Product.of(key, seen);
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
