package io.stampede.benchmarks.rig;

import io.stampede.benchmarks.app.Catalog;
import io.stampede.benchmarks.app.Clock;
import io.stampede.benchmarks.app.Fleet;
import io.stampede.benchmarks.app.Product;
import io.stampede.benchmarks.rig.Reads.Ending;
import io.stampede.benchmarks.rig.Reads.Read;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/**
 * Open-loop load: reads arrive at random, on a seeded schedule that no answer can delay, each for a random key from 0
 * up and on a random node. A read's latency counts from when it was scheduled.
 *
 * @param cutOff how long after the schedule's end the last reads are waited for
 */
record Traffic(int perSecond, int keys, Duration length, Duration cutOff) {

    private record Arrival(long key, long scheduled, long lag, CompletableFuture<Read> answer) {

        Read ended(Ending ending, long age) {
            return new Read(key, scheduled, lag, System.nanoTime() - scheduled, ending, age);
        }
    }

    Reads run(Fleet fleet) {
        List<Workers> workers =
                Stream.generate(Workers::new).limit(fleet.size()).toList();
        List<Arrival> arrivals = new ArrayList<>();
        Random random = new Random(1);
        long start = System.nanoTime();
        long end = start + length.toNanos();
        for (long at = start; at < end; at += (long) (random.nextExponential() * 1e9 / perSecond)) {
            Clock.sleepUntil(at);
            Arrival arrival = new Arrival(random.nextInt(keys), at, System.nanoTime() - at, new CompletableFuture<>());
            arrivals.add(arrival);
            int node = random.nextInt(fleet.size());
            workers.get(node).execute(() -> arrival.answer.complete(read(fleet.catalog(node), arrival)));
        }
        CompletableFuture.allOf(arrivals.stream()
                        .map(Arrival::answer)
                        .filter(answer -> !answer.isDone())
                        .toArray(CompletableFuture<?>[]::new))
                .completeOnTimeout(null, cutOff.toNanos(), TimeUnit.NANOSECONDS)
                .join();
        Reads reads = new Reads(arrivals.stream()
                .map(arrival -> arrival.answer.getNow(arrival.ended(Ending.CUT_OFF, 0)))
                .toList());
        workers.forEach(Workers::stop);
        return reads;
    }

    String describe() {
        return "%d reads a second for %s, cut off %s later".formatted(perSecond, seconds(length), seconds(cutOff));
    }

    static String seconds(Duration time) {
        return (time.toMillis() % 1000 == 0 ? "" + time.toSeconds() : "" + time.toMillis() / 1000.0) + " s";
    }

    private static Read read(Catalog catalog, Arrival arrival) {
        long began = System.nanoTime();
        try {
            Product product = catalog.find(arrival.key);
            return arrival.ended(
                    Upstream.wasCalledSince(began) ? Ending.LOADED : Ending.SERVED, began - product.loadedAt());
        } catch (RuntimeException e) {
            return arrival.ended(Ending.FAILED, 0);
        }
    }
}
