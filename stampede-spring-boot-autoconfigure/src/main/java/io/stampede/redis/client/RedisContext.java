package io.stampede.redis.client;

/**
 * What every part of a node needs in order to talk to Redis.
 *
 * @param node this node's name in the fleet
 */
public record RedisContext(String node, KeyLayout layout, CommandExecutor commands, RedisAvailability availability) {}
