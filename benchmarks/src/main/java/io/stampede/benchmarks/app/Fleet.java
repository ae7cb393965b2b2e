package io.stampede.benchmarks.app;

import io.stampede.testing.RedisServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Nodes of one contender, with a Redis server of their own if they need one. */
public final class Fleet implements AutoCloseable {

    /** Long enough for a new Stampede node to have joined its fleet and to serve near copies. */
    public static final Duration SETTLING = Duration.ofSeconds(2);

    private final @Nullable RedisServer redis;
    private final List<String> properties;
    private final List<Node> nodes;

    /** @param sources each node's source, by its index */
    public Fleet(
            Contender contender, int size, IntFunction<Source> sources, List<String> settings, Class<?>... moreBeans) {
        redis = contender.isShared() ? RedisServer.start() : null;
        properties = new ArrayList<>(settings);
        if (redis != null) {
            properties.addAll(List.of(redis.properties()));
        }
        nodes = IntStream.range(0, size)
                .mapToObj(index -> Node.start(contender, sources.apply(index), properties, moreBeans))
                .toList();
    }

    public RedisServer redis() {
        return Objects.requireNonNull(redis, "This contender uses no Redis");
    }

    /** What one more node needs to join. */
    public List<String> properties() {
        return List.copyOf(properties);
    }

    public int size() {
        return nodes.size();
    }

    /** Counts round the fleet. */
    public Node node(int index) {
        return nodes.get(index % nodes.size());
    }

    public Catalog catalog(int index) {
        return node(index).catalog();
    }

    @Override
    public void close() {
        nodes.forEach(Node::close);
        if (redis != null) {
            redis.close();
        }
    }
}
