package io.stampede.autoconfigure;

import io.stampede.core.budget.Budget.Ending;
import io.stampede.core.cache.NamedCache;
import io.stampede.core.cache.Telemetry;
import io.stampede.core.cache.TypedCache;
import io.stampede.core.cache.Upstream;
import io.stampede.core.store.Entry;
import io.stampede.core.store.KeyState;
import io.stampede.core.store.Store;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Passes each event on to all of the application's {@link Telemetry} beans. */
record CompositeTelemetry(List<Telemetry> all) implements Telemetry {

    @Override
    public void opened(NamedCache cache) {
        all.forEach(each -> each.opened(cache));
    }

    @Override
    public void slowRead(NamedCache cache, Object key, long began) {
        all.forEach(each -> each.slowRead(cache, key, began));
    }

    @Override
    public void permitRequested(Upstream upstream) {
        all.forEach(each -> each.permitRequested(upstream));
    }

    @Override
    public Consumer<Ending> loadAdmitted(NamedCache cache) {
        List<Consumer<Ending>> listeners = fromEach(each -> each.loadAdmitted(cache));
        return ending -> listeners.forEach(listener -> listener.accept(ending));
    }

    @Override
    public Runnable beforeWrite(
            TypedCache typedCache, Object key, KeyState keyState, @Nullable Entry seen, Store.Write write) {
        List<Runnable> checks = fromEach(each -> each.beforeWrite(typedCache, key, keyState, seen, write));
        return () -> checks.forEach(Runnable::run);
    }

    @Override
    public LoadWatch loadBegins(NamedCache cache, boolean refresh) {
        List<LoadWatch> watches = fromEach(each -> each.loadBegins(cache, refresh));
        return new LoadWatch() {
            @Override
            public void returned() {
                watches.forEach(LoadWatch::returned);
            }

            @Override
            public void ended(@Nullable Throwable failure) {
                watches.forEach(watch -> watch.ended(failure));
            }
        };
    }

    @Override
    public Runnable inCallersTrace(Runnable task) {
        Runnable wrapped = task;
        for (Telemetry each : all) {
            wrapped = each.inCallersTrace(wrapped);
        }
        return wrapped;
    }

    @Override
    public void waitBegins(NamedCache cache) {
        all.forEach(each -> each.waitBegins(cache));
    }

    @Override
    public void waited(NamedCache cache, long nanos) {
        all.forEach(each -> each.waited(cache, nanos));
    }

    /** A loop, because a stream would cost each load more, and take more of a deep stack. */
    private <T> List<T> fromEach(Function<Telemetry, T> event) {
        List<T> results = new ArrayList<>(all.size());
        for (Telemetry each : all) {
            results.add(event.apply(each));
        }
        return results;
    }
}
