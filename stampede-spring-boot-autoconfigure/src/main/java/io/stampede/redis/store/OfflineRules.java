package io.stampede.redis.store;

import io.stampede.redis.invalidation.EvictedCaches;

/**
 * How a node's stores treat their values while Redis is out. Times are in nanoseconds.
 *
 * @param outageTtl the age at which a value that was loaded offline is overdue, if its cache is evicted
 * @param longestWait how long a caller may wait for the lease of a near copy to be renewed
 */
public record OfflineRules(long outageTtl, long longestWait, EvictedCaches evictedCaches) {}
