package io.stampede.concurrent;

import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** Real time. Its one thread ends by itself when no timer is left, so deadlines work until the last call has returned. */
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

    /** The executor would swallow a failure, and never repeat the task. */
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
