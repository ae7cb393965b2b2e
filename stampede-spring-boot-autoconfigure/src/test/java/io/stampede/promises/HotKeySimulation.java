package io.stampede.promises;

import io.stampede.core.cache.Caches;
import io.stampede.core.cache.EngineContext;
import io.stampede.core.cache.Telemetry;
import io.stampede.core.cache.TypedCache;
import io.stampede.core.concurrent.WaitStrategy;
import io.stampede.core.load.CacheRead;
import io.stampede.core.load.Flights;
import io.stampede.core.load.LoadContext;
import io.stampede.core.load.Loader;
import io.stampede.core.load.ReadRequest;
import io.stampede.core.policy.Policy;
import io.stampede.core.store.Address;
import io.stampede.core.store.Backend;
import io.stampede.core.store.Counts;
import io.stampede.core.store.Entry;
import io.stampede.core.store.Store;
import io.stampede.fixture.Backends;
import io.stampede.fixture.ManualTime;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/**
 * Reads one key through the real read path, on one thread, with a fake clock and seeded draws, so that every run is the
 * same. Each node has its own flights. All nodes share one store in this process, which stands for a Redis that answers
 * at once. A value is the time at which its load ended.
 */
final class HotKeySimulation {

    private static final Duration BETWEEN_READS = Duration.ofSeconds(1).dividedBy(300);
    private static final Duration LOAD = Duration.ofMillis(400);
    private static final String CACHE = "hot";
    private static final String KEY = "key";

    /** What happened after the first value had been loaded. */
    record Result(int loads, int readsThatWaited, Duration oldestServed) {}

    private final ManualTime time = new ManualTime();
    private final Random random = new Random(1);
    private final Duration ttl;
    private final List<TypedCache> nodes;
    private int running;
    private int cycles;
    private int loads;
    private int readsThatWaited;
    private long oldestServed;
    private Throwable failure;

    HotKeySimulation(Policy policy, int nodeCount) {
        ttl = policy.ttl();
        Backend backend = withOneStore(policy);
        EngineContext context = new EngineContext(
                time,
                random::nextDouble,
                Runnable::run,
                Telemetry.NONE,
                thrown -> false,
                Flights.factory(() -> false, time));
        nodes = Stream.generate(() -> new Caches(context, Map.of())
                        .open(CACHE, policy, backend, null)
                        .typedCache(Long.class))
                .limit(nodeCount)
                .toList();
    }

    private Backend withOneStore(Policy policy) {
        Backend local = Backends.local(time);
        Store store = local.open(CACHE, policy, Long.class, new Counts());
        return (Backend) Proxy.newProxyInstance(
                Backend.class.getClassLoader(),
                new Class<?>[] {Backend.class},
                (proxy, method, arguments) ->
                        method.getName().equals("open") ? store : method.invoke(local, arguments));
    }

    /** Reads until so many cycles have ended. A cycle is a run of loads that overlap. */
    Result run(int wantedCycles) {
        read(nodes.get(0));
        time.advance(LOAD.plus(BETWEEN_READS));
        cycles = 0;
        loads = 0;
        readsThatWaited = 0;
        long deadline = time.now() + ttl.plus(LOAD).multipliedBy(wantedCycles).toNanos();
        while (cycles < wantedCycles) {
            if (failure != null || time.now() > deadline) {
                throw new AssertionError("Only " + cycles + " cycles ended.", failure);
            }
            read(nodes.get(random.nextInt(nodes.size())));
            time.advance(BETWEEN_READS);
        }
        return new Result(loads, readsThatWaited, Duration.ofNanos(oldestServed));
    }

    private void read(TypedCache node) {
        long began = time.now();
        Entry hit = node.hit(KEY);
        if (hit != null) {
            served(began, hit.value());
            return;
        }
        List<Address> addresses = List.of(new Address(KEY, node.cache().ownGroup()));
        var values = CacheRead.start(
                node, new ReadRequest(addresses, new SlowLoader(), WaitStrategy.resumingOn(Runnable::run), null, null));
        readsThatWaited += values.isDone() ? 0 : 1;
        values.thenAccept(list -> served(began, list.get(0))).exceptionally(thrown -> {
            failure = thrown;
            return null;
        });
    }

    private void served(long readBegan, Object value) {
        oldestServed = Math.max(oldestServed, readBegan - (Long) value);
    }

    /** Stands for a blocking method: its caller waits for it, though no thread does. */
    private final class SlowLoader implements Loader {

        @Override
        public CompletableFuture<List<Object>> load(List<Integer> positions, LoadContext load) {
            CompletableFuture<List<Object>> result = new CompletableFuture<>();
            loads++;
            running++;
            time.after(LOAD.toNanos(), () -> {
                running--;
                cycles += running == 0 ? 1 : 0;
                result.complete(List.of(time.now()));
            });
            return result;
        }

        @Override
        public boolean isShareable(int position, Object value) {
            return true;
        }

        @Override
        public Loader detached() {
            return this;
        }
    }
}
