package io.stampede.redis;

import io.stampede.concurrent.Futures;
import io.stampede.concurrent.Time;
import io.stampede.local.LocalBackend;
import io.stampede.policy.Policy;
import io.stampede.redis.invalidation.LocalLease;
import io.stampede.redis.invalidation.LocalLeases;
import io.stampede.redis.invalidation.OutageTtl;
import io.stampede.store.Backend;
import io.stampede.store.Change;
import io.stampede.store.Counts;
import io.stampede.store.Store;
import java.lang.reflect.Type;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The {@code LOCAL} caches that share evictions with the fleet. Their entries, tickets and budgets are in the
 * application's {@link LocalBackend}, and only their evictions go through Redis.
 */
final class FleetLocalBackend implements Backend {

    private final LocalBackend local;
    private final RedisBackend redis;
    private final LocalLeases leases;
    private final Runnable onOpen;
    private final OutageTtl outageTtl;
    private final Time time;

    /** @param onOpen runs whenever a store is opened */
    FleetLocalBackend(
            LocalBackend local,
            RedisBackend redis,
            LocalLeases leases,
            Runnable onOpen,
            OutageTtl outageTtl,
            Time time) {
        this.outageTtl = outageTtl;
        this.local = local;
        this.redis = redis;
        this.leases = leases;
        this.time = time;
        this.onOpen = onOpen;
    }

    private LocalLease leaseOf(String cache) {
        return leases.open(cache, this::applyHere);
    }

    @Override
    public Store open(String cache, Policy policy, Type valueType, Counts counts) {
        onOpen.run();
        redis.watch(counts);
        LocalLease lease = leaseOf(cache);
        return new FleetLocalStore(
                local.open(cache, policy, valueType, counts), lease, outageTtl.of(cache, lease), redis::used, time);
    }

    @Override
    public CompletableFuture<?> apply(List<Change> changes) {
        redis.used();
        // Check all puts before applying anything, or a transaction's own evictions would make its puts seem outdated.
        changes.stream()
                .map(change ->
                        change instanceof Change.Put put && storeOf(put).isOutdated(put) ? put.removal() : change)
                .toList()
                .forEach(this::applyHere);
        return Futures.DONE;
    }

    private void applyHere(Change change) {
        if (change instanceof Change.Put put) {
            local.apply(put.removal());
            storeOf(put).put(put);
        } else if (change instanceof Change.EvictGroup evictGroup) {
            local.apply(new Change.EvictGroup(FleetLocalStore.ownName(evictGroup.group())));
        } else {
            local.apply(change);
        }
    }

    private static FleetLocalStore storeOf(Change.Put put) {
        return (FleetLocalStore) put.store();
    }

    @Override
    public Backend relay() {
        return redis;
    }

    @Override
    public void expectEvictions(String cache) {
        redis.expectEvictions(cache);
        leases.expectEvictions(leaseOf(cache));
    }

    @Override
    public void expectTagEvictions(String cache) {
        redis.expectTagEvictions(cache);
        leases.expectTagEvictions(leaseOf(cache));
    }

    @Override
    public @Nullable Status status() {
        return null;
    }
}
