package io.stampede.redis.client;

import io.stampede.redis.partition.Partition;
import io.stampede.redis.partition.Partitions;
import io.stampede.redis.protocol.KeyLayout;
import java.util.function.Supplier;

/**
 * What every part of a node needs in order to talk to Redis.
 *
 * @param name gives this node's name in the fleet, which is a new one after each start
 * @param onUse must be told before a call reads from a store. It wakes an idle node, and starts one that has not been
 *     started yet.
 */
public record RedisContext(
        Supplier<String> name, Runnable onUse, KeyLayout layout, CommandExecutor commands, Partitions partitions) {

    public Partition partition(int number) {
        return partitions.of(number);
    }

    /** This node's name until it is started again, so it must not be kept. */
    public String node() {
        return name.get();
    }
}
