package io.stampede.benchmarks.app;

import io.lettuce.core.RedisClient;
import io.lettuce.core.api.sync.RedisCommands;
import io.stampede.testing.RedisServer;

/** A bare Lettuce connection: the least that a round trip costs. */
public record RawRedis(RedisClient client, RedisCommands<String, String> commands) implements AutoCloseable {

    public static RawRedis to(RedisServer server) {
        RedisClient client = RedisClient.create("redis://" + server.address());
        return new RawRedis(client, client.connect().sync());
    }

    @Override
    public void close() {
        client.shutdown();
    }
}
