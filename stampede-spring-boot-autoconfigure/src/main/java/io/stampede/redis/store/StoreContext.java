package io.stampede.redis.store;

import io.stampede.core.concurrent.Time;
import io.stampede.redis.client.RedisContext;
import io.stampede.redis.eviction.EvictionFeed;
import java.util.List;

/**
 * What all of a node's Redis stores share.
 *
 * @param feeds one for each partition
 */
public record StoreContext(
        RedisContext redis,
        Leases leases,
        List<EvictionFeed> feeds,
        OfflineRules offlineRules,
        Time time) {}
