package io.stampede.upgrade.app;

import java.io.Serializable;
import java.time.Instant;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.stereotype.Component;

/** The upstream as one node sees it. It records that node's loads, and can hold them or make them fail. */
@Component
public class Database {

    /** A load that has ended. Its times are on the machine's clock, which both nodes share. */
    public record Load(Instant began, Instant ended) implements Serializable {}

    private final AtomicInteger begun = new AtomicInteger();
    private final Queue<Load> ended = new ConcurrentLinkedQueue<>();
    private volatile CompletableFuture<Void> gate = CompletableFuture.completedFuture(null);
    private volatile boolean down;

    /** Counts as one load, whose result is this value. */
    public <T> T load(T value) {
        Instant began = Instant.now();
        CompletableFuture<Void> opened = gate;
        begun.incrementAndGet();
        opened.join();
        ended.add(new Load(began, Instant.now()));
        if (down) {
            throw new IllegalStateException("The database is down.");
        }
        return value;
    }

    /** Makes loads wait until {@link #release}, or for half a minute if a test never gets there. */
    public void hold() {
        gate = new CompletableFuture<Void>().orTimeout(30, TimeUnit.SECONDS);
    }

    public void release() {
        gate.complete(null);
    }

    public void goDown() {
        down = true;
    }

    public int loadsBegun() {
        return begun.get();
    }

    public List<Load> loadsEnded() {
        return List.copyOf(ended);
    }

    public void reset() {
        release();
        down = false;
        begun.set(0);
        ended.clear();
    }
}
