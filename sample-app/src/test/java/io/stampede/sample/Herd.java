package io.stampede.sample;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

final class Herd {

    private Herd() {}

    /** Makes the calls together, each on a thread of its own. */
    static <T> List<T> of(int size, IntFunction<T> call) {
        List<CompletableFuture<T>> calls = IntStream.range(0, size)
                .mapToObj(i -> CompletableFuture.supplyAsync(() -> call.apply(i), task -> new Thread(task).start()))
                .toList();
        return calls.stream().map(CompletableFuture::join).toList();
    }
}
