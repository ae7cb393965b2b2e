package io.stampede.transaction;

import io.stampede.engine.CacheWrite;
import io.stampede.engine.Caches;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One call of a blocking {@code @StampedeEvict} method, kept in a thread local while the method runs.
 *
 * <p>Our advice runs outside the method's own {@code @Transactional}, so the method returns only after the
 * application's after-commit callbacks. Those may tell others to read, or may throw. This class therefore hands the
 * evictions to the method's transaction, whose commit applies them before any such callback.
 */
public final class EvictingCall implements AutoCloseable {

    private final ThreadLocal<@Nullable EvictingCall> current;
    private final @Nullable EvictingCall outer;
    private final String method;
    private final Supplier<List<CacheWrite>> pendingWrites;
    private final Caches caches;
    private final @Nullable OpenTransaction callersTransaction;
    private final int suspensions;
    private boolean hasOwnTransaction;
    private boolean evicted;

    EvictingCall(
            ThreadLocal<@Nullable EvictingCall> current,
            String method,
            Supplier<List<CacheWrite>> pendingWrites,
            Caches caches,
            @Nullable OpenTransaction callersTransaction) {
        this.current = current;
        this.method = method;
        this.pendingWrites = pendingWrites;
        this.caches = caches;
        this.callersTransaction = callersTransaction;
        suspensions = callersTransaction == null ? 0 : callersTransaction.suspensions();
        outer = current.get();
        current.set(this);
    }

    /**
     * Whether a transaction that has just begun is taken for this method's own. Spring names a declarative transaction
     * after its method, and only the first with that name is claimed.
     */
    boolean claims(String transaction) {
        boolean claims = !hasOwnTransaction && transaction.endsWith("." + method);
        hasOwnTransaction |= claims;
        return claims;
    }

    /** Notes that the method's own transaction has committed, and returns the evictions for it to apply. */
    List<CacheWrite> committed() {
        evicted = true;
        return pendingWrites.get();
    }

    /** Whether the method's own commit has already applied the evictions that need no result. */
    public boolean hasEvicted() {
        return evicted;
    }

    /**
     * Applies the remaining evictions, or leaves them for the commit of the caller's transaction. If that transaction
     * was suspended during the call, as by {@code REQUIRES_NEW}, another one may have committed the write already, so
     * the evictions are applied now as well.
     */
    public void apply(List<CacheWrite> rest) {
        if (callersTransaction == null
                || !callersTransaction.defer(rest)
                || callersTransaction.suspensions() != suspensions) {
            caches.apply(rest).join();
        }
    }

    @Override
    public void close() {
        current.set(outer);
    }
}
