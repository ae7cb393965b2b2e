package io.stampede.spring.call;

import io.stampede.core.cache.TypedCache;
import io.stampede.core.store.Entry;
import io.stampede.spring.context.ContextPropagator;
import io.stampede.spring.context.KeyScopes;
import io.stampede.spring.transaction.Transactions;
import org.jspecify.annotations.Nullable;

/** Finds out about whoever is calling on this thread: their tenant, their transaction and their thread locals. */
public record CurrentCaller(KeyScopes scopes, Transactions transactions, ContextPropagator propagator) {

    /** The entry that this caller may be served at once, or null if they must go through a {@link CallerLoader}. */
    public @Nullable Entry hit(TypedCache typedCache, Object key) {
        return RefreshBlock.current() == null ? transactions.hit(typedCache, key) : null;
    }
}
