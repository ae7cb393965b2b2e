package io.stampede.redis;

import io.stampede.core.local.LocalBackend;
import io.stampede.core.local.ServingCondition;
import io.stampede.core.policy.Policy;
import io.stampede.core.store.Backend;
import io.stampede.core.store.Change;
import io.stampede.core.store.Counts;
import io.stampede.core.store.Store;
import io.stampede.redis.eviction.LocalLease;
import io.stampede.redis.eviction.LocalLeases;
import io.stampede.redis.eviction.OutageTtl;
import java.lang.reflect.Type;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The {@code LOCAL} caches that share evictions with the fleet. Their entries, tickets and budgets are in this
 * process, and only their evictions go through Redis. They have a section of the application's {@link LocalBackend} to
 * themselves, so that another node's eviction of a tag does not reach caches with {@code fleet-evictions: false}.
 */
final class FleetLocalBackend implements Backend {

    private final LocalBackend local;
    private final RedisBackend redis;
    private final LocalLeases leases;
    private final Consumer<LocalBackend> onOpen;
    private final OutageTtl outageTtl;

    /** @param onOpen is given the section whenever a store is opened in it */
    FleetLocalBackend(
            LocalBackend whole,
            RedisBackend redis,
            LocalLeases leases,
            Consumer<LocalBackend> onOpen,
            OutageTtl outageTtl) {
        local = whole.newSection();
        this.redis = redis;
        this.leases = leases;
        this.onOpen = onOpen;
        this.outageTtl = outageTtl;
    }

    private record Leased(LocalLease lease, OutageTtl.OfCache outageTtl, Runnable onUse) implements ServingCondition {
        @Override
        public boolean isServable(long now) {
            return lease.isServable(now);
        }

        @Override
        public CompletableFuture<?> whenServable(long now) {
            onUse.run();
            return lease.whenServable(now);
        }

        @Override
        public boolean isOverdue(long age, long now) {
            return outageTtl.isOverdue(age, now, lease.isAlone());
        }
    }

    private LocalLease leaseOf(String cache) {
        return leases.open(cache, local::apply, local::drop);
    }

    @Override
    public Store open(String cache, Policy policy, Type valueType, Counts counts) {
        onOpen.accept(local);
        redis.watch(counts);
        LocalLease lease = leaseOf(cache);
        return local.open(cache, policy, counts, new Leased(lease, outageTtl.of(cache, lease), redis::used));
    }

    @Override
    public CompletableFuture<?> apply(List<Change> changes) {
        redis.used();
        return local.apply(changes);
    }

    @Override
    public void holdLoads(List<Change> changes, CompletableFuture<?> until) {
        local.holdLoads(changes, until);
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
