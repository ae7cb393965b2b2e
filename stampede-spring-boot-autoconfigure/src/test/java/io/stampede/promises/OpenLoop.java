package io.stampede.promises;

import io.stampede.fixture.Database;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.IntFunction;

/** The results of reads that were started on a schedule, however long earlier ones took. */
record OpenLoop(List<String> values, double seconds) {

    static OpenLoop run(int perSecond, Duration length, IntFunction<String> read) {
        ExecutorService threads = Executors.newCachedThreadPool();
        try {
            long began = System.nanoTime();
            List<CompletableFuture<String>> reads = new ArrayList<>();
            for (int i = 0; i < perSecond * length.toSeconds(); i++) {
                int index = i;
                Database.pause(Duration.ofNanos(began + i * 1_000_000_000L / perSecond - System.nanoTime()));
                reads.add(CompletableFuture.supplyAsync(() -> read.apply(index), threads));
            }
            return new OpenLoop(
                    reads.stream().map(CompletableFuture::join).toList(), (System.nanoTime() - began) / 1e9);
        } finally {
            threads.shutdown();
        }
    }
}
