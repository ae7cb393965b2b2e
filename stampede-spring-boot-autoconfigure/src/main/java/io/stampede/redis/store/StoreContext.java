package io.stampede.redis.store;

import io.stampede.redis.client.KeyLayout;
import io.stampede.redis.client.RedisAvailability;
import io.stampede.redis.invalidation.NearCacheLease;
import java.util.List;

/** What all of a node's Redis stores share. There is one trust for each partition. */
public record StoreContext(
        RedisAvailability availability,
        KeyLayout layout,
        Leases leases,
        List<NearCacheLease> nearCacheLeases,
        NearCacheMemory memory) {}
