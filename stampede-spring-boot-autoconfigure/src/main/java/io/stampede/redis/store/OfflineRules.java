package io.stampede.redis.store;

import io.stampede.redis.eviction.OutageTtl;

/**
 * How a node's stores treat their values while Redis is out.
 *
 * @param longestWait how many nanoseconds a caller may wait for the lease of a near copy to be renewed
 */
public record OfflineRules(OutageTtl outageTtl, long longestWait) {}
