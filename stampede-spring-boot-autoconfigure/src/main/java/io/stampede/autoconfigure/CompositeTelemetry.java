package io.stampede.autoconfigure;

import io.stampede.core.budget.Budget.Ending;
import io.stampede.core.cache.NamedCache;
import io.stampede.core.cache.Telemetry;
import io.stampede.core.cache.TypedCache;
import io.stampede.core.cache.Upstream;
import io.stampede.core.store.Entry;
import io.stampede.core.store.KeyState;
import io.stampede.core.store.Store;
import java.util.List;
import java.util.function.BinaryOperator;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Passes each event on to all of the application's {@link Telemetry} beans. */
record CompositeTelemetry(List<Telemetry> all) implements Telemetry {

    @Override
    public void opened(NamedCache cache) {
        all.forEach(each -> each.opened(cache));
    }

    @Override
    public void slowRead(NamedCache cache, Object key, long began) {
        for (Telemetry each : all) {
            each.slowRead(cache, key, began);
        }
    }

    @Override
    public void permitRequested(Upstream upstream) {
        all.forEach(each -> each.permitRequested(upstream));
    }

    @Override
    public Consumer<Ending> loadAdmitted(NamedCache cache) {
        Consumer<Ending> listeners = IGNORE_ENDING;
        for (Telemetry each : all) {
            listeners = combine(listeners, each.loadAdmitted(cache), IGNORE_ENDING, Consumer::andThen);
        }
        return listeners;
    }

    @Override
    public Runnable beforeWrite(
            TypedCache typedCache, Object key, KeyState keyState, @Nullable Entry seen, Store.Write write) {
        Runnable checks = NO_CHECK;
        for (Telemetry each : all) {
            Runnable check = each.beforeWrite(typedCache, key, keyState, seen, write);
            checks = combine(checks, check, NO_CHECK, (first, second) -> () -> {
                first.run();
                second.run();
            });
        }
        return checks;
    }

    @Override
    public LoadWatch loadBegins(NamedCache cache, boolean refresh) {
        LoadWatch watches = UNWATCHED;
        for (Telemetry each : all) {
            watches = combine(watches, each.loadBegins(cache, refresh), UNWATCHED, CompositeTelemetry::both);
        }
        return watches;
    }

    private static LoadWatch both(LoadWatch first, LoadWatch second) {
        return new LoadWatch() {
            @Override
            public void returned() {
                first.returned();
                second.returned();
            }

            @Override
            public void ended(@Nullable Throwable failure) {
                first.ended(failure);
                second.ended(failure);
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

    /** Most events interest one bean at most, whose answer then needs no wrapper. */
    private static <T> T combine(T first, T second, T none, BinaryOperator<T> both) {
        if (none.equals(first)) {
            return second;
        }
        return none.equals(second) ? first : both.apply(first, second);
    }
}
