package io.stampede.spring.transaction;

import io.stampede.core.cache.CacheWrite;
import io.stampede.core.cache.Caches;
import io.stampede.core.cache.OpenTransactions;
import io.stampede.core.cache.Transaction;
import io.stampede.core.cache.TypedCache;
import io.stampede.core.cache.Writes;
import io.stampede.core.store.Entry;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.util.ClassUtils;

/** Finds the transaction of the calling thread. Without spring-tx on the class path it never finds one. */
public final class Transactions {

    /** Whether {@link ReactiveTransactions} can be loaded. */
    public static final boolean HAS_REACTIVE = ClassUtils.isPresent(
            "org.springframework.transaction.reactive.TransactionContext", Transactions.class.getClassLoader());

    private final Caches caches;

    private final PersistenceContexts contexts;

    private final BeanFactory beans;

    /** While this is zero, no open transaction bypasses hits, so a hit need not look for a transaction. */
    private final AtomicInteger bypassing = new AtomicInteger();

    @SuppressWarnings("ThreadLocalUsage") // one for each application, and null between calls
    private final ThreadLocal<@Nullable TransactionWatcher> watcher = new ThreadLocal<>();

    private final @Nullable SpringTransactions spring;

    public Transactions(Caches caches, PersistenceContexts contexts, BeanFactory beans) {
        this.beans = beans;
        this.contexts = contexts;
        this.caches = caches;
        boolean present = ClassUtils.isPresent(
                "org.springframework.transaction.TransactionExecutionListener", Transactions.class.getClassLoader());
        spring = present ? new SpringTransactions(caches, bypassing, contexts) : null;
    }

    public @Nullable OpenTransaction current() {
        return spring == null ? null : spring.current();
    }

    /** Like {@link #current}, for a cached method whose own {@code @Transactional} runs outside the cache. */
    public @Nullable Transaction currentOfTransactionalMethod() {
        OpenTransaction open = current();
        return open == null ? null : OwnTransaction.of(open);
    }

    public PersistenceContexts contexts() {
        return contexts;
    }

    /** {@link TypedCache#hit(Object)} for the calling thread, whose transaction may rule the entry out. */
    public @Nullable Entry hit(TypedCache typedCache, Object key) {
        return typedCache.hit(key, bypassing.get() == 0 ? null : current());
    }

    /** The transactions that are open on this thread, under any manager. */
    public OpenTransactions open() {
        return spring == null ? OpenTransactions.NONE : spring.open();
    }

    public Writes writes() {
        return caches.writes();
    }

    /** Applies this thread's writes and waits for them, or in a transaction leaves them for its commit. */
    public void applyOrDefer(List<CacheWrite> writes) {
        writes().apply(writes, open()).join();
    }

    /** The present time, on the clock of {@link Transaction#began}. */
    public long now() {
        return caches.time().now();
    }

    /** Whether the method is known to start a write transaction when it is called outside one. */
    public boolean startsWriteTransaction(Method method, Class<?> owner) {
        return spring != null && TransactionalMethods.startsWriteTransaction(beans, method, owner);
    }

    /** The innermost evicting method that is running on this thread, if there is one. */
    public @Nullable TransactionWatcher watcher() {
        return watcher.get();
    }

    /** The caller must restore the earlier {@link #watcher} on the same thread. */
    public void setWatcher(@Nullable TransactionWatcher next) {
        watcher.set(next);
    }

    /** Only for callers that need spring-tx themselves. */
    SpringTransactions spring() {
        return Objects.requireNonNull(spring);
    }
}
