package io.stampede.benchmarks.hits;

import io.stampede.benchmarks.app.Catalog;
import io.stampede.benchmarks.app.Clock;
import io.stampede.benchmarks.app.Contender;
import io.stampede.benchmarks.app.Fleet;
import io.stampede.benchmarks.app.Node;
import io.stampede.benchmarks.app.Product;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.infra.BenchmarkParams;
import org.openjdk.jmh.infra.IterationParams;
import org.openjdk.jmh.runner.IterationType;

/** A node that holds all of its keys. A benchmark fails if any call that it measured was a load. */
@State(Scope.Benchmark)
@SuppressWarnings("NullAway.Init") // JMH calls start first
public abstract class Warm {

    private final Contender contender;
    private final Keys keys;
    private final AtomicLong loads = new AtomicLong();
    private Fleet fleet;
    private Catalog catalog;

    Warm(Contender contender, int keys) {
        this.contender = contender;
        this.keys = new Keys(keys);
    }

    @Setup
    public void start(BenchmarkParams run) {
        List<String> properties = new ArrayList<>(Node.holding(Math.max(10_000, keys.count())));
        properties.addAll(properties(run));
        fleet = new Fleet(contender, 1, node -> this::load, properties, moreBeans(contender));
        catalog = fleet.catalog(0);
        started(fleet.node(0));
        if (contender.isShared()) {
            Clock.sleep(Fleet.SETTLING);
        }
        fill();
    }

    @TearDown(Level.Iteration)
    public void checkAllWereHits(IterationParams iteration) {
        long loaded = loads.getAndSet(0);
        if (loaded > 0 && iteration.getType() == IterationType.MEASUREMENT) {
            throw new IllegalStateException(loaded + " calls were not hits");
        }
    }

    @TearDown
    public void stop() {
        fleet.close();
    }

    List<String> properties(BenchmarkParams run) {
        return List.of();
    }

    Class<?>[] moreBeans(Contender contender) {
        return new Class<?>[0];
    }

    void started(Node node) {}

    /** Makes the call that is measured, so that the cache holds its value. */
    void read(long id) {
        catalog.find(id);
    }

    final long nextId() {
        return keys.next();
    }

    /** Ends with a collection: until one, the entries lie scattered among the garbage of their loads. */
    final void fill() {
        keys.forEach(this::read);
        System.gc();
        loads.set(0);
    }

    final void empty() {
        keys.forEach(catalog::evict);
    }

    final Product next() {
        return catalog.find(keys.next());
    }

    final Product hot() {
        return catalog.find(Keys.FIRST);
    }

    private Product load(long id) {
        loads.incrementAndGet();
        return Product.of(id, 0);
    }
}
