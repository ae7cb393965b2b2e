package io.stampede.transaction;

import io.stampede.engine.CacheWrite;
import io.stampede.engine.Caches;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/** The transactions of callers' threads. It works without spring-tx, and then never finds one. */
public final class Transactions {

    private final Caches caches;

    /** The open transactions that have evicted something. While there are none, a hit need not look for its own. */
    private final AtomicInteger evicting = new AtomicInteger();

    @SuppressWarnings("ThreadLocalUsage") // one for each application, and null between calls
    private final ThreadLocal<@Nullable EvictingCall> evictingCall = new ThreadLocal<>();

    private final @Nullable SpringTransactions spring;

    public Transactions(Caches caches) {
        this.caches = caches;
        boolean present = ClassUtils.isPresent(
                "org.springframework.transaction.TransactionExecutionListener", Transactions.class.getClassLoader());
        spring = present ? new SpringTransactions(caches, evicting) : null;
    }

    public @Nullable OpenTransaction current() {
        return spring == null ? null : spring.current();
    }

    /** Whether this thread's transaction must go past some entries. */
    public boolean hasEvicted() {
        OpenTransaction transaction = evicting.get() == 0 ? null : current();
        return transaction != null && transaction.bypassesAny();
    }

    /** Carries orders out and waits for that, or in a transaction leaves them for its commit. */
    public void applyOrDefer(List<CacheWrite> pendingWrites) {
        OpenTransaction transaction = current();
        if (transaction == null || !transaction.defer(pendingWrites)) {
            caches.apply(pendingWrites).join();
        }
    }

    /** Begins a call of the method of this name, whose own transaction, if it has one, is to carry out these orders. */
    public EvictingCall evictingCall(String method, Supplier<List<CacheWrite>> pendingWrites) {
        return new EvictingCall(evictingCall, method, pendingWrites, caches, current());
    }

    /** Notes that this thread has just begun a transaction. */
    void begun(String name) {
        EvictingCall call = evictingCall.get();
        if (spring != null) {
            spring.begun(call != null && call.claims(name) ? call::committed : List::of);
        }
    }
}
