package io.stampede.spring.aop;

import io.stampede.core.concurrent.Futures;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * Runs one background load inside the advice that limits a method's concurrent calls, such as {@code @ConcurrencyLimit}.
 * The advice only decides whether and when the load runs. It never sees the load's result.
 */
public final class LimitedLoad {

    private static final Log log = LogFactory.getLog(LimitedLoad.class);

    private final Supplier<CompletableFuture<?>> load;
    private final Returning returning;

    /** Set by whichever comes first: the advice proceeds, or it finishes without having done so. */
    private final AtomicBoolean decided = new AtomicBoolean();

    private final CompletableFuture<Boolean> ran = new CompletableFuture<>();

    public LimitedLoad(Supplier<CompletableFuture<?>> load, Returning returning) {
        this.load = load;
        this.returning = returning;
    }

    /** Completes with true when the load has ended, and with false if the advice turned it away. */
    public CompletableFuture<Boolean> run(AdviceChain.ChainInvocation original) {
        try {
            if (original.passLimits(reached -> proceed()) instanceof CompletionStage<?> later) {
                later.whenComplete((dropped, failure) -> adviceEnded(failure));
            } else {
                adviceEnded(null);
            }
        } catch (Throwable thrown) {
            adviceEnded(thrown);
        }
        return ran;
    }

    private @Nullable Object proceed() throws Throwable {
        if (decided.compareAndSet(false, true)) {
            Futures.forward(Futures.attempt(() -> load.get().thenApply(ignored -> true)), ran);
        }
        return returning.asReturned(ran.<@Nullable Object>handle((ignored, failure) -> null));
    }

    private void adviceEnded(@Nullable Throwable thrown) {
        if (decided.compareAndSet(false, true)) {
            log.debug("A limit on concurrent calls turned a background load away", thrown);
            ran.complete(false);
        }
    }
}
