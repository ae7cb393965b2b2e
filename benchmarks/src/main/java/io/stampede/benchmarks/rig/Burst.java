package io.stampede.benchmarks.rig;

import io.stampede.benchmarks.app.Clock;
import io.stampede.benchmarks.app.Fleet;
import io.stampede.benchmarks.report.Table;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/**
 * Asks a fleet for many cold keys at one instant, each on one node. A read that fails is sent again, so the burst ends
 * when every key is cached. Random reads would hide a slow start, because the last keys are asked for only much later.
 */
final class Burst {

    private static final Duration TICK = Duration.ofMillis(10);
    private static final Duration RETRY_AFTER = Duration.ofMillis(100);

    /** One read of a key on a node. */
    @FunctionalInterface
    interface Reader {
        void read(int node, long key);

        static Reader of(Fleet fleet) {
            return (node, key) -> fleet.catalog(node).find(key);
        }
    }

    /** @param warmAfter in nanoseconds, or NaN if the burst was cut off */
    record Result(double warmAfter, double meanDemand, int failedReads) {

        String warm() {
            return Double.isNaN(warmAfter) ? "not by the end" : Table.time(warmAfter);
        }
    }

    private final Trial trial;
    private final Reader reader;
    private final List<Workers> workers;
    private final AtomicInteger failedReads = new AtomicInteger();
    private volatile boolean over;

    Burst(Trial trial, Reader reader) {
        this(trial, reader, Workers.THREADS);
    }

    Burst(Trial trial, Reader reader, int threadsPerNode) {
        workers = Stream.generate(() -> new Workers(threadsPerNode))
                .limit(Trial.NODES)
                .toList();
        this.trial = trial;
        this.reader = reader;
    }

    /** Runs the burst. Meanwhile this thread wakes at every tick, and notes how late it is as the rig's lag. */
    Result run(long firstKey, int keys, Duration cutOff) {
        CountDownLatch cold = new CountDownLatch(keys);
        long began = System.nanoTime();
        for (long key = firstKey; key < firstKey + keys; key++) {
            send(key, cold);
        }
        long now = System.nanoTime();
        while (cold.getCount() > 0 && now - began < cutOff.toNanos()) {
            long tick = now + TICK.toNanos();
            Clock.sleepUntil(tick);
            now = System.nanoTime();
            trial.lagged(now - tick);
        }
        Result result = new Result(
                cold.getCount() == 0 ? (double) (now - began) : Double.NaN,
                trial.upstream().meanDemandSince(began),
                failedReads.get());
        if (cold.getCount() > 0) {
            trial.upstream().close();
        }
        over = true;
        workers.forEach(Workers::stop);
        return result;
    }

    private void send(long key, CountDownLatch cold) {
        int node = (int) (key % workers.size());
        workers.get(node).execute(() -> {
            try {
                reader.read(node, key);
                cold.countDown();
            } catch (RuntimeException e) {
                failedReads.incrementAndGet();
                Clock.sleep(RETRY_AFTER);
                if (!over) {
                    send(key, cold);
                }
            }
        });
    }
}
