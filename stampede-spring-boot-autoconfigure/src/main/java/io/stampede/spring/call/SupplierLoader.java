package io.stampede.spring.call;

import io.stampede.core.cache.TypedCache;
import io.stampede.core.concurrent.WaitStrategy;
import io.stampede.core.load.LoadContext;
import io.stampede.core.load.Loader;
import io.stampede.core.store.Address;
import io.stampede.objects.key.Keys;
import io.stampede.spring.context.CallerContext;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Loads through the supplier that was given to {@code StampedeCache.get}. */
public final class SupplierLoader extends CallerLoader {

    /**
     * One call of {@code StampedeCache.get}.
     *
     * @param key as the application gave it
     * @param origin the class of the application's loader
     * @param fits whether the cache's methods could return a value
     */
    public record SupplierCall(
            @Nullable Object key,
            Address address,
            Supplier<? extends @Nullable Object> supplier,
            Object origin,
            Predicate<@Nullable Object> fits) {}

    private final SupplierCall call;

    private SupplierLoader(CurrentCaller caller, TypedCache typedCache, CallerContext context, SupplierCall call) {
        super(caller, typedCache, context);
        this.call = call;
    }

    /** Gets the value on this thread. A failed load's exception is thrown as it is. */
    public static @Nullable Object get(CurrentCaller caller, TypedCache typedCache, SupplierCall call)
            throws Throwable {
        CompletableFuture<List<@Nullable Object>> values = new SupplierLoader(
                        caller, typedCache, CallerContext.SAME_THREAD, call)
                .read(
                        List.of(call.address),
                        WaitStrategy.BLOCKING,
                        caller.transactions().current(),
                        LoadContext.current(),
                        RefreshBlock.current());
        return BlockingReturnTypeHandler.resultOf(values).get(0);
    }

    @Override
    Loader with(CallerContext other) {
        return new SupplierLoader(caller, typedCache, other, call);
    }

    @Override
    public CompletableFuture<List<@Nullable Object>> load(List<Integer> positions, LoadContext load) {
        requireSameKey();
        Object value = call.supplier.get();
        requireSameKey();
        return CompletableFuture.completedFuture(Collections.singletonList(value));
    }

    private void requireSameKey() {
        context.requireSameKeys(() -> call.address.key().equals(keyNow()), "StampedeCache.get");
    }

    private Object keyNow() {
        return Keys.scoped(caller.scopes().current(typedCache.cache()), Keys.orUnusable(call.key));
    }

    @Override
    public Object origin() {
        return call.origin;
    }

    @Override
    public boolean isShareable(int position, @Nullable Object value) {
        return call.fits.test(value) && !seesUnsavedChanges();
    }
}
