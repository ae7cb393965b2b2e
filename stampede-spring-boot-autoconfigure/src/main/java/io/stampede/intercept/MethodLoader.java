package io.stampede.intercept;

import io.stampede.annotation.ReturnType;
import io.stampede.engine.LoadContext;
import io.stampede.engine.Loader;
import io.stampede.intercept.CachedInvocation.Caller;
import io.stampede.intercept.KeyedCall.Item;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * Loads through the cached method. Away from the caller's thread it works the key and scope out again before and after
 * the load, because a load that has lost its tenant, or whose arguments have changed, answers another question.
 *
 * @param context carries the caller's context; null if the load cannot leave their thread
 */
record MethodLoader(
        CachedInvocation invocation,
        List<Item> items,
        Caller caller,
        @Nullable Executor context,
        boolean inBackground) implements Loader {

    private static final ClassValue<Boolean> SINGLE_USE = new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
            return ReturnType.isSingleUse(type);
        }
    };

    @Override
    public CompletableFuture<List<@Nullable Object>> load(List<Integer> positions, LoadContext load) throws Throwable {
        List<Item> wanted = positions.stream().map(items::get).toList();
        requireSameQuestion(wanted);
        CompletableFuture<@Nullable Object> result =
                caller.starter().start(invocation.call().arguments(wanted), load);
        requireSameQuestion(wanted);
        return result.thenApply(value -> invocation.call().split(wanted, value));
    }

    private boolean isOnCallerThread() {
        return !inBackground && caller.onCallerThread().getAsBoolean();
    }

    private void requireSameQuestion(List<Item> wanted) {
        if (!isOnCallerThread() && caller.guarded()) {
            ContextLostException.unless(() -> invocation.asksTheSameHere(wanted), invocation.method());
        }
    }

    @Override
    public void inContext(Runnable task) {
        if (context == null || isOnCallerThread()) {
            task.run();
        } else {
            context.execute(task);
        }
    }

    /** The caller has its arguments back while a future runs, and may have changed them under it. */
    @Override
    public boolean isShareable(int position, @Nullable Object value) {
        return (value == null || !SINGLE_USE.get(value.getClass()))
                && (!isAsynchronous()
                        || invocation.method().keyDependsOnThread()
                        || invocation.hasSameKey(items.get(position)));
    }

    @Override
    public boolean couldReturn(@Nullable Object value) {
        return invocation.method().couldReturn(value);
    }

    @Override
    public boolean keeps(int position, @Nullable Object value) {
        return invocation.method().keeps(items.get(position), value);
    }

    @Override
    public boolean isAsynchronous() {
        return caller.context() != null;
    }

    @Override
    public Loader detached() {
        return new MethodLoader(
                invocation,
                items,
                caller,
                invocation.method().interceptorContext().contextPropagator().capture(),
                true);
    }
}
