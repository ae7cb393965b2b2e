package io.stampede.redis.store;

import io.stampede.core.concurrent.Time;
import io.stampede.redis.client.RedisContext;
import io.stampede.redis.eviction.EvictionFeed;
import io.stampede.redis.eviction.OutageTtl;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;

/**
 * What all of a node's Redis stores share.
 *
 * @param feeds one for each partition
 * @param onLateGroups is told of a cache, and of the subjects on which one of its entries is to depend
 * @param longestWaitForLease how many nanoseconds a caller may wait for the lease of a near copy to be renewed
 */
public record StoreContext(
        RedisContext redis,
        Leases leases,
        List<EvictionFeed> feeds,
        OutageTtl outageTtl,
        BiConsumer<String, Set<String>> onLateGroups,
        long longestWaitForLease,
        Time time) {}
