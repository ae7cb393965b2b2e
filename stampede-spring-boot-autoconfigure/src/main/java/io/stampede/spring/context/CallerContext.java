package io.stampede.spring.context;

import io.stampede.core.load.Loader;
import java.util.concurrent.Executor;
import java.util.function.BooleanSupplier;

/**
 * The caller's thread locals, for a load that may run on another thread. If they do not arrive there, the load could
 * read another tenant's data and store it under the caller's key, so {@link #requireSameKeys} checks.
 */
public final class CallerContext {

    /** For a load that runs on its caller's thread, where there is nothing to restore or check. */
    public static final CallerContext SAME_THREAD = new CallerContext(Runnable::run, () -> true);

    private final Executor restoring;
    private final BooleanSupplier isOnCallerThread;

    CallerContext(Executor restoring, BooleanSupplier isOnCallerThread) {
        this.restoring = restoring;
        this.isOnCallerThread = isOnCallerThread;
    }

    /** A copy that neither restores nor checks anything while the given test finds the caller's own thread. */
    public CallerContext exceptWhile(BooleanSupplier isOnCallerThread) {
        return new CallerContext(restoring, isOnCallerThread);
    }

    /** Runs the task on this thread, with the caller's thread locals in place. */
    public void execute(Runnable task) {
        if (isOnCallerThread.getAsBoolean()) {
            task.run();
        } else {
            restoring.execute(task);
        }
    }

    /** Whether this is the caller's own thread, where nothing needs restoring. */
    public boolean isOnCallerThread() {
        return isOnCallerThread.getAsBoolean();
    }

    /**
     * Fails a load that is away from its caller's thread and finds other keys there. A loader calls this before and
     * after the application's code, because the caller may change the arguments meanwhile.
     *
     * @param hasSameKeys works the scope and keys out again, and compares them with those of the call
     * @param method names the cached method in the exception's message
     */
    public void requireSameKeys(BooleanSupplier hasSameKeys, Object method) {
        if (!isOnCallerThread.getAsBoolean()) {
            Loader.ContextLostException.unless(hasSameKeys, method);
        }
    }
}
