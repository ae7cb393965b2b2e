package io.stampede.benchmarks.hits;

import io.stampede.benchmarks.app.Product;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Threads;

/** One key, read by one thread and by two. */
public class HotKey extends Defaults {

    @Benchmark
    public Product localOne(LocalHit.Local state) {
        return state.hot();
    }

    @Benchmark
    @Threads(2)
    public Product localTwo(LocalHit.Local state) {
        return state.hot();
    }

    @Benchmark
    public Product nearOne(RedisHit.Near state) {
        return state.hot();
    }

    @Benchmark
    @Threads(2)
    public Product nearTwo(RedisHit.Near state) {
        return state.hot();
    }

    @Benchmark
    public Product cacheableOne(LocalHit.Sync state) {
        return state.hot();
    }

    @Benchmark
    @Threads(2)
    public Product cacheableTwo(LocalHit.Sync state) {
        return state.hot();
    }
}
