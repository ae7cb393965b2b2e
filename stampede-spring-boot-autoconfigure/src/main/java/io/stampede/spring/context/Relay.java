package io.stampede.spring.context;

import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.springframework.core.task.TaskDecorator;

/**
 * Passes loads through tasks that were decorated in advance. A {@link TaskDecorator} captures the context at the moment
 * that it wraps a task. That must happen on the caller's thread, before any load is known, so the decorators wrap a
 * placeholder that runs the load later.
 *
 * <p>One captured context can serve several loads at once, as when a {@code Mono} has two subscribers. The placeholder
 * therefore finds its load by the thread that runs it.
 */
final class Relay implements Executor {

    private static final class RelayedLoad {
        final Relay relay;
        final Runnable task;
        volatile boolean ran;

        RelayedLoad(Relay relay, Runnable task) {
            this.relay = relay;
            this.task = task;
        }
    }

    private static final ThreadLocal<@Nullable RelayedLoad> CURRENT = new ThreadLocal<>();

    private final Runnable decorated;

    /** A decorator may move the task to a thread of its own. That thread has no load, so it runs the newest. */
    private final AtomicReference<@Nullable RelayedLoad> newest = new AtomicReference<>();

    /** @param decorators the innermost first */
    Relay(List<TaskDecorator> decorators) {
        Runnable task = this::runLoad;
        for (int i = 0; i < decorators.size(); i++) {
            task = decorators.get(i).decorate(task);
        }
        decorated = task;
    }

    @Override
    public void execute(Runnable task) {
        RelayedLoad load = new RelayedLoad(this, task);
        RelayedLoad outer = CURRENT.get();
        newest.set(load);
        CURRENT.set(load);
        try {
            decorated.run();
        } finally {
            CURRENT.set(outer);
            // A load refers to its result, and the context of a warm key lives for long.
            newest.compareAndSet(load, null);
        }
        if (!load.ran) {
            throw new IllegalStateException("A TaskDecorator did not run the load that it was given");
        }
    }

    private void runLoad() {
        RelayedLoad own = CURRENT.get();
        RelayedLoad load = own != null && own.relay == this ? own : newest.get();
        if (load != null) {
            load.ran = true;
            load.task.run();
        }
    }
}
