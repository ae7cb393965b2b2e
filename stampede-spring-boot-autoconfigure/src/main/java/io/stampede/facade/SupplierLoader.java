package io.stampede.facade;

import io.stampede.context.ContextPropagator;
import io.stampede.engine.LoadContext;
import io.stampede.engine.Loader;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Loads through the supplier that was given to {@code StampedeCache.get}.
 *
 * @param fits whether the cache's methods could return a value
 * @param context carries the caller's context; null on their own thread
 */
record SupplierLoader(
        Supplier<? extends @Nullable Object> supplier,
        Predicate<@Nullable Object> fits,
        Object key,
        Supplier<Object> keyNow,
        ContextPropagator contextPropagator,
        @Nullable Executor context)
        implements Loader {

    @Override
    public CompletableFuture<List<@Nullable Object>> load(List<Integer> positions, LoadContext load) {
        requireSameKey();
        Object value = supplier.get();
        requireSameKey();
        return CompletableFuture.completedFuture(Collections.singletonList(value));
    }

    private void requireSameKey() {
        if (context != null) {
            ContextLostException.unless(() -> key.equals(keyNow.get()), "StampedeCache.get");
        }
    }

    @Override
    public boolean isShareable(int position, @Nullable Object value) {
        return fits.test(value);
    }

    @Override
    public void inContext(Runnable task) {
        if (context == null) {
            task.run();
        } else {
            context.execute(task);
        }
    }

    @Override
    public Loader detached() {
        return new SupplierLoader(supplier, fits, key, keyNow, contextPropagator, contextPropagator.capture());
    }
}
