package io.stampede.faults;

import io.stampede.core.concurrent.SystemTime;
import io.stampede.core.concurrent.Time;
import io.stampede.fixture.Gate;
import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;

/**
 * One node's real time, set apart from the others'. It can also pause the node as a long garbage collection would: its
 * timers stop, and so does each of its threads at its next look at the clock, just before or just after reading it.
 */
public final class NodeClock implements Time {

    private final Time real = new SystemTime();
    private volatile long offset;
    private volatile Gate pause;

    public NodeClock(Duration offset) {
        this.offset = offset.toNanos();
    }

    /** Moves the clock forward. The timers keep their pace. */
    public synchronized void skip(Duration duration) {
        offset = offset + duration.toNanos();
    }

    public void pause() {
        pause = new Gate();
    }

    public void resume() {
        Gate gate = pause;
        pause = null;
        gate.open();
    }

    private boolean waitsOutPause() {
        Gate gate = pause;
        if (gate != null) {
            gate.pass();
        }
        return gate != null;
    }

    @Override
    public long now() {
        long before = real.now();
        return offset + (waitsOutPause() && ThreadLocalRandom.current().nextBoolean() ? real.now() : before);
    }

    @Override
    public Future<?> after(long delay, Runnable task) {
        return real.after(delay, pausable(task));
    }

    @Override
    public Future<?> every(long delay, Runnable task) {
        return real.every(delay, pausable(task));
    }

    private Runnable pausable(Runnable task) {
        return () -> {
            waitsOutPause();
            task.run();
        };
    }
}
