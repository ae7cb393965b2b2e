package io.stampede.benchmarks.costs;

import io.stampede.benchmarks.app.Clock;
import io.stampede.benchmarks.app.Product;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;

/** Makes calls for cold keys from 200 threads, and counts the loads that they cause. A call that fails ends the run. */
final class Burst {

    private static final int THREADS = 200;

    /** @param peak the most loads that ran at once */
    record Result(double nanos, int loads, int peak) {}

    @FunctionalInterface
    interface Call {
        void make(int thread, long id);
    }

    private final Duration loadTime;
    private final AtomicInteger loads = new AtomicInteger();
    private final AtomicInteger running = new AtomicInteger();
    private final AtomicInteger peak = new AtomicInteger();
    private long unusedId;

    Burst(Duration loadTime) {
        this.loadTime = loadTime;
    }

    static List<String> budget(int concurrency) {
        return List.of("stampede.defaults.upstream=db", "stampede.upstreams.db.concurrency=" + concurrency);
    }

    Product load(long id) {
        loads.incrementAndGet();
        peak.accumulateAndGet(running.incrementAndGet(), Math::max);
        Clock.sleep(loadTime);
        running.decrementAndGet();
        return Product.of(id, 0);
    }

    Result run(int calls, int callsPerKey, Call call) {
        long firstId = unusedId;
        unusedId += calls;
        loads.set(0);
        peak.set(0);
        AtomicInteger next = new AtomicInteger();
        long began = System.nanoTime();
        List<CompletableFuture<Void>> threads = IntStream.range(0, THREADS)
                .mapToObj(thread -> CompletableFuture.runAsync(
                        () -> {
                            for (int i = next.getAndIncrement(); i < calls; i = next.getAndIncrement()) {
                                call.make(thread, firstId + i / callsPerKey);
                            }
                        },
                        task -> new Thread(task).start()))
                .toList();
        threads.forEach(CompletableFuture::join);
        return new Result((double) (System.nanoTime() - began), loads.get(), peak.get());
    }
}
