package io.stampede.autoconfigure;

import io.stampede.core.cache.Answers;
import io.stampede.core.cache.Caches;
import io.stampede.core.cache.EngineContext;
import io.stampede.core.cache.Telemetry;
import io.stampede.core.concurrent.ElasticPool;
import io.stampede.core.concurrent.Entropy;
import io.stampede.core.concurrent.Threads;
import io.stampede.core.concurrent.Time;
import io.stampede.core.load.ConnectionPools;
import io.stampede.core.load.Flights;
import io.stampede.core.local.LocalBackend;
import io.stampede.core.warm.Warmer;
import io.stampede.objects.copy.ValueCopier;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import org.springframework.context.SmartLifecycle;

/**
 * Owns the caches of one application context, with the threads and the timer that serve them. It keeps keys warm only
 * while the application is running, so that no such refresh begins while its beans are destroyed.
 */
final class CacheRuntime implements SmartLifecycle, AutoCloseable {

    private static final int BACKGROUND_LOADS = 64;
    private static final int WARMING_LOADS = 512;

    private final ExecutorService refreshes = Threads.rejecting("refresh", BACKGROUND_LOADS);
    private final ExecutorService warming = Threads.rejecting("warm", WARMING_LOADS);

    /**
     * Runs the steps of asynchronous calls after a wait. It is never shut down, so that a call in progress can still
     * end. Its threads end when they are idle.
     */
    private final ElasticPool continuations = new ElasticPool();

    private final LocalBackend local;
    private final Caches caches;
    private final Warmer warmer;
    private final List<Future<?>> timers;

    CacheRuntime(
            Time time,
            Telemetry telemetry,
            ValueCopier copier,
            Answers answers,
            ConnectionPools pools,
            StampedeProperties properties) {
        long memoryLimit = StampedeProperties.memoryLimit(
                "stampede.local.max-memory", properties.local().maxMemory());
        local = new LocalBackend(time, copier, memoryLimit);
        EngineContext context = new EngineContext(
                time, Entropy::nextDouble, refreshes, telemetry, answers, Flights.factory(pools, time));
        caches = new Caches(context, properties.upstreamLimits());
        warmer = new Warmer(time, warming);
        timers = List.of(
                time.every(Duration.ofSeconds(1).toNanos(), local::sweep),
                time.every(Duration.ofSeconds(1).toNanos(), caches::maintain),
                time.every(Duration.ofMillis(250).toNanos(), continuations::adjust));
    }

    Caches caches() {
        return caches;
    }

    LocalBackend local() {
        return local;
    }

    Executor continuations() {
        return continuations;
    }

    Warmer warmer() {
        return warmer;
    }

    @Override
    public void start() {
        warmer.start();
    }

    @Override
    public void stop() {
        warmer.stop();
    }

    @Override
    public boolean isRunning() {
        return warmer.isRunning();
    }

    /** Stops the timers, and interrupts background loads without waiting for them. */
    @Override
    public void close() {
        warmer.stop();
        timers.forEach(timer -> timer.cancel(false));
        caches.close();
        refreshes.shutdownNow();
        warming.shutdownNow();
    }
}
