package io.stampede.core.concurrent;

import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/**
 * The real clock, with one timer thread. The thread is never shut down, and ends by itself when no timer is left, so
 * that calls still running at shutdown keep their deadlines.
 */
public final class SystemTime implements Time {

    private static final Log log = LogFactory.getLog(SystemTime.class);

    private final ScheduledThreadPoolExecutor timers = new ScheduledThreadPoolExecutor(1, Threads.named("timer"));

    public SystemTime() {
        timers.setRemoveOnCancelPolicy(true);
        timers.setKeepAliveTime(2, TimeUnit.SECONDS);
        timers.allowCoreThreadTimeOut(true);
    }

    @Override
    public long now() {
        return System.nanoTime();
    }

    @Override
    public Future<?> after(long delay, Runnable task) {
        return timers.schedule(logging(task), delay, TimeUnit.NANOSECONDS);
    }

    @Override
    public Future<?> every(long delay, Runnable task) {
        return timers.scheduleWithFixedDelay(logging(task), delay, delay, TimeUnit.NANOSECONDS);
    }

    /** Logs a task's failure. The executor would hide it, and would stop repeating the task. */
    private static Runnable logging(Runnable task) {
        return () -> {
            try {
                task.run();
            } catch (RuntimeException | Error e) {
                log.error("A timer task failed", e);
            }
        };
    }
}
