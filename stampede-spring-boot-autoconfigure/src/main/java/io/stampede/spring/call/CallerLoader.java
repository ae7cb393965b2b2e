package io.stampede.spring.call;

import io.stampede.core.cache.Transaction;
import io.stampede.core.cache.TypedCache;
import io.stampede.core.concurrent.WaitStrategy;
import io.stampede.core.load.CacheRead;
import io.stampede.core.load.LoadContext;
import io.stampede.core.load.Loader;
import io.stampede.core.load.ReadRequest;
import io.stampede.core.load.ReadRequest.Purpose;
import io.stampede.core.store.Address;
import io.stampede.core.store.Entry;
import io.stampede.spring.context.CallerContext;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The way into the read path for a call that is no plain hit, be it of an annotated method or of {@code StampedeCache.get}.
 * It gives each load the caller's context, and tells the read path what the caller's persistence contexts hold.
 */
abstract class CallerLoader implements Loader {

    final CurrentCaller caller;
    final TypedCache typedCache;
    final CallerContext context;

    /** The block that makes this read, if it has a minimum age. It is set before the read path starts. */
    private @Nullable RefreshBlock refreshWithAge;

    CallerLoader(CurrentCaller caller, TypedCache typedCache, CallerContext context) {
        this.caller = caller;
        this.typedCache = typedCache;
        this.context = context;
    }

    /** The same loader, with another context for its loads. */
    abstract Loader with(CallerContext other);

    /** Gets the values at these addresses, as {@link CacheRead#start} does. */
    final CompletableFuture<List<@Nullable Object>> read(
            List<Address> addresses,
            WaitStrategy waitStrategy,
            @Nullable Transaction transaction,
            @Nullable LoadContext parent,
            @Nullable RefreshBlock refresh) {
        Purpose purpose = RefreshBlock.purposeOf(refresh);
        refreshWithAge = purpose == Purpose.REFRESH_IF_OLD ? refresh : null;
        return UnfinishedCalls.track(CacheRead.start(
                typedCache, new ReadRequest(addresses, this, waitStrategy, transaction, parent, purpose)));
    }

    @Override
    public final boolean accepts(Entry entry, long now) {
        return refreshWithAge == null || refreshWithAge.keeps(entry, now);
    }

    @Override
    public final void inContext(Runnable task) {
        context.execute(task);
    }

    @Override
    public final Loader detached() {
        return with(caller.propagator().captureForBackground());
    }

    @Override
    public @Nullable Long firstRead() {
        return caller.transactions().contexts().firstRead();
    }

    @Override
    public final boolean seesUnsavedChanges() {
        return caller.transactions().contexts().haveUnsavedChanges();
    }
}
