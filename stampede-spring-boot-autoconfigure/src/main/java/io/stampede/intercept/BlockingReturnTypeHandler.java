package io.stampede.intercept;

import io.stampede.concurrent.WaitStrategy;
import io.stampede.context.CallerContext;
import io.stampede.engine.LoadContext;
import io.stampede.intercept.KeyedCall.Item;
import io.stampede.transaction.Transactions;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Handles methods that return a plain value. The whole read runs on the caller's thread, and so does its load. */
public final class BlockingReturnTypeHandler implements ReturnTypeHandler {

    private final Transactions transactions;

    BlockingReturnTypeHandler(Transactions transactions) {
        this.transactions = transactions;
    }

    @Override
    public @Nullable Object completed(@Nullable Object value) {
        return value;
    }

    @Override
    public @Nullable Object read(KeyedCall call) throws Throwable {
        CachedInvocation invocation =
                new CachedInvocation(call, BlockingReturnTypeHandler::runMethod, CallerContext.SAME_THREAD);
        return resultOf(invocation.read(WaitStrategy.BLOCKING, transactions.current(), LoadContext.current()));
    }

    private static CompletableFuture<@Nullable Object> runMethod(KeyedCall call, List<Item> wanted, LoadContext load)
            throws Throwable {
        return CompletableFuture.completedFuture(call.proceed(wanted));
    }

    /** Returns a completed future's result, or throws its exception without the wrapper that {@code join} would add. */
    public static <T extends @Nullable Object> T resultOf(CompletableFuture<T> done) throws Throwable {
        Throwable failure = done.handle((value, thrown) -> thrown).join();
        if (failure != null) {
            throw failure;
        }
        return done.join();
    }
}
