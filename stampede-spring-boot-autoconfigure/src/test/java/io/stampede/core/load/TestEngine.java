package io.stampede.core.load;

import io.stampede.core.cache.CacheWrite;
import io.stampede.core.cache.Caches;
import io.stampede.core.cache.EngineContext;
import io.stampede.core.cache.NamedCache;
import io.stampede.core.cache.Telemetry;
import io.stampede.core.cache.Transaction;
import io.stampede.core.cache.TypedCache;
import io.stampede.core.cache.Upstream;
import io.stampede.core.concurrent.Time;
import io.stampede.core.concurrent.WaitStrategy;
import io.stampede.core.policy.Limits;
import io.stampede.core.policy.Policies;
import io.stampede.core.store.Address;
import io.stampede.core.store.Backend;
import io.stampede.fixture.Backends;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/** One cache with a budget of two, with no Spring context and no threads. Each load runs until the test completes it. */
final class TestEngine {

    final Caches caches;
    final Upstream upstream;
    final NamedCache cache;
    final TypedCache typedCache;
    final List<CompletableFuture<Object>> loads = new ArrayList<>();

    TestEngine(Time time, String... settings) {
        this(time, Backends.local(time), Telemetry.NONE, Runnable::run, settings);
    }

    TestEngine(Time time, Backend backend, Telemetry telemetry, Executor refreshes, String... settings) {
        caches = new Caches(
                new EngineContext(
                        time, () -> 0.5, refreshes, telemetry, thrown -> false, Flights.factory(() -> false, time)),
                Map.of("db", new Limits(2, null, 10)));
        upstream = caches.upstreams().iterator().next();
        cache = caches.open("cache", Policies.of(settings), backend, upstream);
        typedCache = cache.typedCache(String.class);
    }

    CompletableFuture<Object> read(long key) {
        return read(key, null);
    }

    CompletableFuture<Object> read(long key, Transaction transaction) {
        ReadRequest request = new ReadRequest(
                List.of(new Address(key, cache.ownGroup())),
                new PendingLoader(),
                WaitStrategy.resumingOn(Runnable::run),
                transaction,
                null);
        return CacheRead.start(typedCache, request).thenApply(values -> values.get(0));
    }

    void evict(long key) {
        caches.writes().apply(List.of(CacheWrite.evict(cache, null, key))).join();
    }

    List<Flight.FlightState> flightStates() {
        return Flights.of(typedCache).all().map(Flight::state).toList();
    }

    private final class PendingLoader implements Loader {

        @Override
        public CompletableFuture<List<Object>> load(List<Integer> positions, LoadContext load) {
            CompletableFuture<Object> value = new CompletableFuture<>();
            loads.add(value);
            return value.thenApply(List::of);
        }

        @Override
        public boolean isShareable(int position, Object value) {
            return true;
        }

        @Override
        public boolean isAsynchronous() {
            return true;
        }

        @Override
        public Loader detached() {
            return this;
        }
    }
}
