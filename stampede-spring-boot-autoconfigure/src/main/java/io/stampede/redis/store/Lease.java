package io.stampede.redis.store;

import io.stampede.redis.protocol.KeyLayout.Location;
import java.util.List;

/**
 * Names the lease that one ticket has, or wants, on an entry in Redis.
 *
 * @param groups the entry's groups, as far as this node knows them
 * @param variant the value type. One key's values of different types are loaded independently.
 * @param duration in nanoseconds. It is 0 in a mode without leases, where Redis holds only the ticket.
 */
record Lease(Location location, List<String> groups, String variant, long ticket, long duration) {}
