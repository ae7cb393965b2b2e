package io.stampede.redis.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.stampede.core.concurrent.Threads;
import io.stampede.redis.client.CallBatch.ScriptCall;
import io.stampede.redis.protocol.Command;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/**
 * Sends commands through a client that waits for each reply. A few threads serve a queue, and each sends all that is
 * waiting as one {@link CallBatch}. So many callers need neither many round trips nor many of the application's pooled
 * connections. On a cluster, all its commands must be for one partition, which {@link JedisClusterDriver} ensures.
 *
 * <p>The connection is open or closed. The monitor covers that and the queue, and calls are answered outside it.
 */
final class BlockingConnection implements RedisDriver.Connection {

    /** With the heartbeats and the subscription, this leaves the application three of Jedis's eight connections. */
    private static final int SENDERS = 3;

    private final RedisConnectionFactory factory;
    private final boolean cluster;

    /** The count of senders limits the number of threads. */
    private final ExecutorService threads = Threads.rejecting("redis", Integer.MAX_VALUE);

    private final Deque<ScriptCall> waiting = new ArrayDeque<>();
    private int senders;
    private boolean closed;

    BlockingConnection(RedisConnectionFactory factory, boolean cluster) {
        this.factory = factory;
        this.cluster = cluster;
    }

    /** On a cluster one thread sends, because several partitions share the pool of each server. */
    @Override
    public CompletableFuture<List<?>> run(Command command) {
        ScriptCall call = new ScriptCall(
                command.script(),
                List.of(command.keys()),
                List.of(command.arguments()),
                false,
                new CompletableFuture<>());
        submit(call, cluster ? 1 : SENDERS);
        return call.reply();
    }

    /** On a cluster a message goes alone, because a batch of messages has no key by which to choose a server. */
    @Override
    public void publish(String channel, String message) {
        List<byte[]> arguments = List.of(channel.getBytes(UTF_8), message.getBytes(UTF_8));
        submit(new ScriptCall(null, List.of(), arguments, cluster, new CompletableFuture<>()), SENDERS);
    }

    private void submit(ScriptCall call, int mostSenders) {
        synchronized (this) {
            if (!closed) {
                waiting.add(call);
                if (senders < mostSenders) {
                    threads.execute(this::serve);
                    senders++;
                }
                return;
            }
        }
        discard(List.of(call));
    }

    private void serve() {
        List<ScriptCall> unsent = List.of();
        while (true) {
            CallBatch batch;
            synchronized (this) {
                if (closed || (unsent.isEmpty() && waiting.isEmpty())) {
                    senders--;
                    break;
                }
                for (int i = unsent.size() - 1; i >= 0; i--) {
                    waiting.addFirst(unsent.get(i));
                }
                batch = new CallBatch(waiting);
            }
            unsent = batch.send(factory);
        }
        discard(unsent);
    }

    @Override
    public void close() {
        List<ScriptCall> unsent;
        synchronized (this) {
            closed = true;
            unsent = List.copyOf(waiting);
            waiting.clear();
        }
        discard(unsent);
        threads.shutdownNow();
    }

    private static void discard(List<ScriptCall> calls) {
        calls.forEach(call -> call.reply().completeExceptionally(new IllegalStateException("Disconnected")));
    }
}
