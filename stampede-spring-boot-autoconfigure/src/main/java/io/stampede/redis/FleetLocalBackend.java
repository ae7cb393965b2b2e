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
import io.stampede.redis.protocol.Subjects;
import java.lang.reflect.Type;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The {@code LOCAL} caches that share evictions with the fleet. Their entries, tickets and budgets are in this
 * process, and only their evictions go through Redis. They have a section of the application's {@link LocalBackend} to
 * themselves, so that another node's eviction of a tag does not reach caches with {@code fleet-evictions: false}.
 */
final class FleetLocalBackend implements Backend {

    private final LocalBackend local;
    private final RedisBackend redis;
    private final FleetNode node;
    private final LocalLeases leases;

    FleetLocalBackend(LocalBackend whole, RedisBackend redis, FleetNode node) {
        local = whole.newSection();
        this.redis = redis;
        this.node = node;
        leases = node.localLeases;
    }

    private record Leased(String cache, LocalLease lease, OutageTtl.OfCache outageTtl, FleetNode node)
            implements ServingCondition {
        @Override
        public boolean isServable(long now) {
            return lease.isServable(now);
        }

        @Override
        public CompletableFuture<?> whenServable(long now) {
            node.used();
            return lease.whenServable(now);
        }

        @Override
        public void follow(List<String> lateGroups) {
            Set<String> subjects = Subjects.ofGroups(lateGroups);
            node.localLeases.dependOn(lease, subjects);
            if (node.follow(cache, subjects)) {
                node.localLeases.expectEvictions(lease);
            }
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
        node.evictions.addLocal();
        redis.watch(counts);
        LocalLease lease = leaseOf(cache);
        return local.open(cache, policy, counts, new Leased(cache, lease, node.outageTtl.of(cache, lease), node));
    }

    @Override
    public CompletableFuture<?> apply(List<Change> changes) {
        redis.used();
        return local.apply(changes);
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
