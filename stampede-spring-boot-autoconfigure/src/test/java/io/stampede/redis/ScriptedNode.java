package io.stampede.redis;

import io.stampede.core.policy.Policies;
import io.stampede.core.store.Backend;
import io.stampede.core.store.Change;
import io.stampede.core.store.Counts;
import io.stampede.fixture.Backends;
import io.stampede.fixture.ManualTime;
import io.stampede.objects.codec.Codecs;
import io.stampede.objects.copy.ValueCopier;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** A node with one cache, in fake time, on a {@link ScriptedRedis}. Its timeout is 250 ms, and a tick is 25 ms. */
final class ScriptedNode {

    final ManualTime time = new ManualTime();
    final ScriptedRedis redis;
    final FleetNode node;
    final RedisBackend backend;

    ScriptedNode(int partitions) {
        redis = new ScriptedRedis(partitions, time);
        Codecs codecs = new Codecs(getClass().getClassLoader(), List.of(), 1000, () -> value -> false);
        RedisSettings settings = new RedisSettings(
                "shop",
                Duration.ofMillis(250),
                Duration.ofSeconds(5),
                1000,
                1_000_000,
                Backends.local(time),
                new ValueCopier(),
                (policy, type) -> codecs.of(type));
        node = new FleetNode(redis, settings, new Lifecycle(false), time, () -> 0.5);
        backend = new RedisBackend(node, settings, time);
        backend.open("products", Policies.of("ttl=1m"), String.class, new Counts());
        backend.expectEvictions("products");
    }

    /** Joins, and returns just after the third heartbeat, which is the first that can ask for a lease. */
    void join() {
        node.join();
        pass(80);
    }

    void pass(long millis) {
        time.advance(Duration.ofMillis(millis));
    }

    CompletableFuture<?> evict(int id) {
        return backend.apply(List.of(new Change.Evict("products", id)));
    }

    Backend.ConnectionState state() {
        return backend.status().state();
    }

    boolean servesNearCopies() {
        return backend.status().servesNearCopies();
    }
}
