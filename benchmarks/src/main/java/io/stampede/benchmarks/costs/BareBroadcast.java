package io.stampede.benchmarks.costs;

import io.lettuce.core.RedisClient;
import io.lettuce.core.pubsub.RedisPubSubAdapter;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnection;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.stream.Stream;

/** The floor for an eviction that waits for every node: one bare Lettuce client publishes, and each of the others answers. */
final class BareBroadcast implements AutoCloseable {

    private final List<RedisClient> clients;
    private final StatefulRedisPubSubConnection<String, String> sender;
    private final Semaphore answers = new Semaphore(0);

    BareBroadcast(String address, int nodes) {
        clients = Stream.generate(() -> RedisClient.create("redis://" + address))
                .limit(nodes)
                .toList();
        sender = clients.get(0).connectPubSub();
        listen(sender, "answers", answers::release);
        for (RedisClient client : clients.subList(1, nodes)) {
            StatefulRedisPubSubConnection<String, String> node = client.connectPubSub();
            listen(node, "questions", () -> node.async().publish("answers", "A"));
        }
    }

    private static void listen(
            StatefulRedisPubSubConnection<String, String> connection, String channel, Runnable action) {
        connection.addListener(new RedisPubSubAdapter<>() {
            @Override
            public void message(String from, String message) {
                action.run();
            }
        });
        connection.sync().subscribe(channel);
    }

    void run() {
        sender.async().publish("questions", "E");
        answers.acquireUninterruptibly(clients.size() - 1);
    }

    @Override
    public void close() {
        clients.forEach(RedisClient::shutdown);
    }
}
