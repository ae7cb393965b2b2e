package io.stampede.transaction;

import io.stampede.engine.CacheWrite;
import io.stampede.engine.Caches;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One call of an evicting method, on its thread. The aspect is outside the method's own transaction, and this is how it
 * learns of that: the commit evicts before the application's callbacks tell anybody to read, and even if they throw.
 */
public final class EvictingCall implements AutoCloseable {

    private final ThreadLocal<@Nullable EvictingCall> current;
    private final @Nullable EvictingCall outer;
    private final String method;
    private final Supplier<List<CacheWrite>> pendingWrites;
    private final Caches caches;
    private final @Nullable OpenTransaction callers;
    private final int suspensions;
    private boolean hasOwn;
    private boolean evicted;

    EvictingCall(
            ThreadLocal<@Nullable EvictingCall> current,
            String method,
            Supplier<List<CacheWrite>> pendingWrites,
            Caches caches,
            @Nullable OpenTransaction callers) {
        this.current = current;
        this.method = method;
        this.pendingWrites = pendingWrites;
        this.caches = caches;
        this.callers = callers;
        suspensions = callers == null ? 0 : callers.suspensions();
        outer = current.get();
        current.set(this);
    }

    /** Spring names a declarative transaction after its method. */
    boolean claims(String transaction) {
        boolean claims = !hasOwn && transaction.endsWith("." + method);
        hasOwn |= claims;
        return claims;
    }

    List<CacheWrite> committed() {
        evicted = true;
        return pendingWrites.get();
    }

    /** Whether the method's own commit has carried out the orders that were given at the start. */
    public boolean hasEvicted() {
        return evicted;
    }

    /** If the caller's transaction was set aside meanwhile, something may be committed whatever becomes of it. */
    public void apply(List<CacheWrite> rest) {
        if (callers == null || !callers.defer(rest) || callers.suspensions() != suspensions) {
            caches.apply(rest).join();
        }
    }

    @Override
    public void close() {
        current.set(outer);
    }
}
