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
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Open-loop load: no answer can delay the next read, and a read's latency counts from when it was scheduled.
 *
 * @param calls in the order of their times
 * @param cutOff how long after the schedule's end the last reads are waited for
 */
record Schedule(List<Call> calls, Duration cutOff) {

    /** @param at in nanoseconds from the start */
    record Call(long at, long key, int node) {}

    /** A read that is under way. */
    record Arrival(Call call, long scheduled, long lag, CompletableFuture<Read> answer) {

        /** Only the first ending counts. */
        void end(Ending ending, long age) {
            answer.complete(new Read(call.key, scheduled, lag, System.nanoTime() - scheduled, ending, age));
        }
    }

    /** Reads the catalog on the nodes' request threads. */
    Reads run(Fleet fleet) {
        List<Workers> workers =
                Stream.generate(Workers::new).limit(fleet.size()).toList();
        Reads reads = send(arrival ->
                workers.get(arrival.call.node).execute(() -> read(fleet.catalog(arrival.call.node), arrival)));
        workers.forEach(Workers::stop);
        return reads;
    }

    /** @param reader begins a read without blocking, and ends the arrival when it has the answer */
    Reads send(Consumer<Arrival> reader) {
        List<Arrival> arrivals = new ArrayList<>();
        long start = System.nanoTime();
        for (Call call : calls) {
            long at = start + call.at;
            Clock.sleepUntil(at);
            Arrival arrival = new Arrival(call, at, System.nanoTime() - at, new CompletableFuture<>());
            arrivals.add(arrival);
            reader.accept(arrival);
        }
        CompletableFuture.allOf(arrivals.stream()
                        .map(Arrival::answer)
                        .filter(answer -> !answer.isDone())
                        .toArray(CompletableFuture<?>[]::new))
                .completeOnTimeout(null, cutOff.toNanos(), TimeUnit.NANOSECONDS)
                .join();
        arrivals.forEach(arrival -> arrival.end(Ending.CUT_OFF, 0));
        return new Reads(arrivals.stream().map(arrival -> arrival.answer.join()).toList());
    }

    private static void read(Catalog catalog, Arrival arrival) {
        long began = System.nanoTime();
        try {
            Product product = catalog.find(arrival.call.key);
            arrival.end(Upstream.wasCalledSince(began) ? Ending.LOADED : Ending.SERVED, began - product.loadedAt());
        } catch (RuntimeException e) {
            arrival.end(Ending.FAILED, 0);
        }
    }
}
