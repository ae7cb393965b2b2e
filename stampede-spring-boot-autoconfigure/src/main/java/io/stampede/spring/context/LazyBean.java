package io.stampede.spring.context;

import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Fetches something from Spring on first use, and keeps it.
 *
 * <p>Spring's {@code SingletonSupplier} would hold a lock while it fetches. A bean that calls a cached method while it
 * is being created holds Spring's lock and would need that one, so two threads could deadlock. Here threads may fetch
 * at the same time, and all of them get the result of the first to finish.
 */
public final class LazyBean<T> implements Supplier<T> {

    private final Supplier<T> fetch;
    private final AtomicReference<@Nullable T> fetched = new AtomicReference<>();

    public LazyBean(Supplier<T> fetch) {
        this.fetch = fetch;
    }

    @Override
    public T get() {
        T known = fetched.get();
        if (known != null) {
            return known;
        }
        T own = fetch.get();
        T earlier = fetched.compareAndExchange(null, own);
        return earlier == null ? own : earlier;
    }
}
