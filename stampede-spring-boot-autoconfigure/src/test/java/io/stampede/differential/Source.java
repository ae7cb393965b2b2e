package io.stampede.differential;

import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** What the body of every method reads. Each read has a number of its own, so an answer shows which call loaded it. */
final class Source {

    /** How the bodies of the next call end. */
    enum Outcome {
        VALUE,
        /** A value that {@code unless} and {@code condition} can tell by its {@code !}. */
        MARKED,
        NULL,
        EXCEPTION,
        CHECKED_EXCEPTION
    }

    private final AtomicInteger reads = new AtomicInteger();
    private volatile Outcome outcome = Outcome.VALUE;

    void reset() {
        reads.set(0);
    }

    void willEndWith(Outcome next) {
        outcome = next;
    }

    int reads() {
        return reads.get();
    }

    String read() throws IOException {
        String value = "v" + reads.incrementAndGet();
        return switch (outcome) {
            case VALUE -> value;
            case MARKED -> value + "!";
            case NULL -> null;
            case EXCEPTION -> throw new UnsupportedOperationException(value);
            case CHECKED_EXCEPTION -> throw new IOException(value);
        };
    }

    Mono<String> mono() {
        return Mono.fromCallable(this::read);
    }

    Flux<String> flux() {
        return mono().flatMapMany(value -> Flux.just(value, "end"));
    }

    CompletableFuture<String> future() {
        return mono().toFuture();
    }
}
