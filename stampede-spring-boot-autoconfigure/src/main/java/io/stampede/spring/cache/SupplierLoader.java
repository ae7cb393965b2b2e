package io.stampede.spring.cache;

import io.stampede.core.cache.LoadContext;
import io.stampede.core.load.Loader;
import io.stampede.spring.context.CallerContext;
import io.stampede.spring.context.ContextPropagator;
import io.stampede.spring.transaction.PersistenceContexts;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Loads through the supplier that was given to {@code StampedeCache.get}.
 *
 * @param origin the class of the application's loader
 * @param fits whether the cache's methods could return a value
 * @param keyNow works the scoped key out again on the current thread
 */
record SupplierLoader(
        Supplier<? extends @Nullable Object> supplier,
        Object origin,
        Predicate<@Nullable Object> fits,
        Object key,
        Supplier<Object> keyNow,
        PersistenceContexts persistenceContexts,
        ContextPropagator propagator,
        CallerContext context)
        implements Loader {

    @Override
    public CompletableFuture<List<@Nullable Object>> load(List<Integer> positions, LoadContext load) {
        requireSameKey();
        Object value = supplier.get();
        requireSameKey();
        return CompletableFuture.completedFuture(Collections.singletonList(value));
    }

    private void requireSameKey() {
        context.requireSameKeys(() -> key.equals(keyNow.get()), "StampedeCache.get");
    }

    @Override
    public boolean isShareable(int position, @Nullable Object value) {
        return fits.test(value) && !seesUnsavedChanges();
    }

    @Override
    public @Nullable Long firstRead() {
        return persistenceContexts.firstRead();
    }

    @Override
    public boolean seesUnsavedChanges() {
        return persistenceContexts.haveUnsavedChanges();
    }

    @Override
    public void inContext(Runnable task) {
        context.execute(task);
    }

    @Override
    public Loader detached() {
        return new SupplierLoader(
                supplier,
                origin,
                fits,
                key,
                keyNow,
                persistenceContexts,
                propagator,
                propagator.captureForBackground());
    }
}
