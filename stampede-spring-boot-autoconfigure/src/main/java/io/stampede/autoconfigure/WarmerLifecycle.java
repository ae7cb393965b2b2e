package io.stampede.autoconfigure;

import io.stampede.core.concurrent.Threads;
import io.stampede.core.concurrent.Time;
import io.stampede.core.warm.Warmer;
import java.util.concurrent.ExecutorService;
import org.springframework.context.SmartLifecycle;

/** Keeps keys warm only while the application is running, so that no refresh begins while its beans are destroyed. */
final class WarmerLifecycle implements SmartLifecycle, AutoCloseable {

    private static final int MOST_THREADS = 512;

    private final ExecutorService threads = Threads.rejecting("warm", MOST_THREADS);
    private final Warmer warmer;

    WarmerLifecycle(Time time) {
        warmer = new Warmer(time, threads);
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

    /** Interrupts the refreshes that are still running, without waiting for them. */
    @Override
    public void close() {
        warmer.stop();
        threads.shutdownNow();
    }
}
