package io.stampede.history;

import io.stampede.StampedeCache;
import io.stampede.fixture.Database;
import io.stampede.fixture.Node;
import io.stampede.history.History.Read;
import io.stampede.history.History.Write;
import io.stampede.history.History.Write.Kind;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/** Readers and writers on every node, who record what they do. The seed fixes their choices, but not how they interleave. */
final class Workload {

    private static final int READERS_PER_NODE = 3;
    private static final Kind[] MIX = {
        Kind.EVICT,
        Kind.EVICT,
        Kind.EVICT,
        Kind.EVICT,
        Kind.PUT,
        Kind.PUT,
        Kind.EXPIRE,
        Kind.EXPIRE,
        Kind.CLEAR,
        Kind.TAG
    };

    /** Writers rest in every third span of this length, so that values grow old and overlapping loads have no excuse. */
    private static final long PHASE = Duration.ofMillis(250).toNanos();

    private final List<Node> nodes;
    private final List<RowService> services;
    private final History history;
    private final AtomicLong operations = new AtomicLong();
    private volatile int muted = -1;

    Workload(List<Node> nodes, History history) {
        this.nodes = nodes;
        this.history = history;
        services = nodes.stream().map(node -> node.bean(RowService.class)).toList();
    }

    /** Stops one node's writer until another is named. In an outage, its own evictions would hide its old values. */
    void mute(int node) {
        muted = node;
    }

    long operations() {
        return operations.get();
    }

    /** Fails if any call does, other than as its load was meant to. */
    CompletableFuture<Void> runUntil(BooleanSupplier done, long seed) {
        SplittableRandom seeds = new SplittableRandom(seed);
        List<CompletableFuture<?>> workers = new ArrayList<>();
        for (int i = 0; i < nodes.size(); i++) {
            int node = i;
            for (int reader = 0; reader < READERS_PER_NODE; reader++) {
                workers.add(work(done, seeds.split(), 1_000_000, random -> read(node, random.nextInt(Rows.KEYS))));
            }
            if (hasTags(node)) {
                workers.add(work(done, seeds.split(), 1_000_000, random -> readThroughLayers(node, random)));
            }
            workers.add(work(done, seeds.split(), 1_500_000, random -> write(node, random)));
        }
        return CompletableFuture.allOf(workers.toArray(CompletableFuture<?>[]::new));
    }

    private static CompletableFuture<?> work(
            BooleanSupplier done, SplittableRandom random, long longestRest, Consumer<SplittableRandom> step) {
        return CompletableFuture.runAsync(
                () -> {
                    while (!done.getAsBoolean()) {
                        step.accept(random);
                        Database.pause(Duration.ofNanos(random.nextLong(longestRest)));
                    }
                },
                task -> new Thread(task, "history").start());
    }

    private boolean hasTags(int node) {
        return !(services.get(node) instanceof AdoptedRows);
    }

    private void read(int node, int key) {
        operations.incrementAndGet();
        try {
            readRow(node, key);
        } catch (Rows.UpstreamFailure planned) {
            // No value, so nothing to check.
        }
    }

    private void readThroughLayers(int node, SplittableRandom random) {
        Layers layers = nodes.get(node).bean(Layers.class);
        int key = random.nextInt(Rows.KEYS);
        long start = System.nanoTime();
        try {
            long value = layers.outer(key, () -> layers.middle(key, () -> readRow(node, key)));
            history.layeredReads().add(new Read(node, key, start, value));
        } catch (Rows.UpstreamFailure planned) {
            // No value, so nothing to check.
        }
    }

    private long readRow(int node, int key) {
        RowService rows = services.get(node);
        String tag = Rows.tagOf(key);
        long start = System.nanoTime();
        long value = switch (Rows.cacheOf(key)) {
            case BRIEF -> rows.brief(key, tag, start).spoil();
            case STALE -> rows.stale(key, tag, start);
            case LASTING -> rows.lasting(key, tag, start).spoil();
            case HELD -> rows.held(key, tag, start).row.spoil();
        };
        history.reads().add(new Read(node, key, start, value));
        return value;
    }

    /** The caller changes the value after putting it, as it may. */
    private static void put(StampedeCache cache, int key, long value) {
        Row.Held held = new Row.Held(value);
        switch (Rows.cacheOf(key)) {
            case BRIEF, LASTING -> cache.put(key, held.row);
            case STALE -> cache.put(key, value);
            case HELD -> cache.put(key, held);
        }
        held.row.spoil();
    }

    private void write(int node, SplittableRandom random) {
        if (node == muted || Math.floorMod(System.nanoTime() / PHASE, 3) == 0) {
            return;
        }
        operations.incrementAndGet();
        int key = random.nextInt(Rows.KEYS);
        Kind kind = MIX[random.nextInt(MIX.length)];
        if (kind == Kind.TAG && !hasTags(node)) {
            kind = Kind.EVICT;
        }
        StampedeCache cache = nodes.get(node).cache(Rows.cacheOf(key).name());
        long value = Rows.newValue();
        long start = System.nanoTime();
        switch (kind) {
            case EVICT -> services.get(node).update(key);
            case PUT -> put(cache, key, value);
            case EXPIRE -> cache.expire(key);
            case CLEAR -> cache.clear();
            case TAG -> nodes.get(node).stampede().evictTag(Rows.tagOf(key));
        }
        history.writes().add(new Write(node, kind, key, value, start, System.nanoTime()));
        // The moment after a write returns is the likeliest for an old value to show.
        read(random.nextInt(nodes.size()), key);
    }
}
