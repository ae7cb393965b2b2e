package io.stampede.redis.store;

import io.stampede.core.store.Address;
import io.stampede.core.store.Store;
import io.stampede.redis.partition.ServerClock;
import io.stampede.redis.protocol.Command;
import io.stampede.redis.protocol.KeyLayout;
import io.stampede.redis.protocol.KeyLayout.Location;
import org.jspecify.annotations.Nullable;

/** The arguments with which a claim or a put lets Redis check it against evictions. entry.lua reads them. */
final class FenceArguments {

    private static final long NO_TRANSACTION = -1;

    private FenceArguments() {}

    /**
     * Adds the time since which the entry must not have been evicted, the buckets that would show such an eviction, and
     * the entry's groups.
     *
     * @param began when the caller's transaction began, or null if it has none
     */
    static void add(Command command, Location location, Address address, @Nullable Long began, ServerClock clock) {
        addBuckets(command, location, address, began, clock);
        command.inGroups(address.groups()).withList(address.groups());
    }

    /** Like {@link #add}, without the groups. */
    static void addBuckets(
            Command command, Location location, Address address, @Nullable Long began, ServerClock clock) {
        // A transaction whose start nobody saw may be as old as this node's first contact with Redis.
        long since =
                began == null ? NO_TRANSACTION : began == Store.UNKNOWN_START ? clock.firstSeen() : clock.at(began);
        command.with(since).withList(KeyLayout.buckets(location, address.groups()));
    }
}
