package io.stampede.redis.store;

import io.stampede.core.concurrent.Time;
import io.stampede.redis.client.RedisContext;
import io.stampede.redis.eviction.HeardEvictions;
import io.stampede.redis.eviction.NearCacheLease;
import java.util.List;

/**
 * What all of a node's Redis stores share.
 *
 * @param nearCacheLeases one for each partition
 */
public record StoreContext(
        RedisContext redis,
        Leases leases,
        List<NearCacheLease> nearCacheLeases,
        OfflineRules offlineRules,
        HeardEvictions heard,
        Time time) {}
