package io.stampede.redis.client;

import io.stampede.core.concurrent.Futures;
import io.stampede.redis.protocol.Command;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Drives Jedis on a cluster. Jedis keeps a thread for ten seconds while it retries a silent server, so each partition
 * has a blocking connection of its own. When its server is given up, a new one takes over with fresh slots.
 */
final class JedisClusterDriver implements RedisDriver {

    /** Messages belong to no partition. */
    private static final int MESSAGES = -1;

    private final RedisDriver blocking;
    private final JedisSlots slots;

    JedisClusterDriver(RedisDriver blocking, JedisSlots slots) {
        this.blocking = blocking;
        this.slots = slots;
    }

    @Override
    public boolean isCluster() {
        return true;
    }

    @Override
    public Connection connect() {
        return new ByPartition();
    }

    @Override
    public Subscription subscribe(List<String> channels, Consumer<String> listener, Runnable onGap) {
        return blocking.subscribe(channels, listener, onGap);
    }

    @Override
    public CompletableFuture<?> closed() {
        return blocking.closed();
    }

    /**
     * Is open or closed. The monitor covers that and changes to the map. A part is closed outside it, because that runs
     * its callers' callbacks.
     */
    private final class ByPartition implements Connection {

        private final Map<Integer, CompletableFuture<Connection>> parts = new ConcurrentHashMap<>();
        private boolean closed;

        @Override
        public CompletableFuture<List<?>> run(Command command) {
            return part(command.partition()).thenCompose(part -> part.run(command));
        }

        @Override
        public void publish(String channel, String message) {
            part(MESSAGES).thenAccept(part -> part.publish(channel, message));
        }

        private CompletableFuture<Connection> part(int partition) {
            CompletableFuture<Connection> part = parts.get(partition);
            if (part != null) {
                return part;
            }
            synchronized (this) {
                return closed
                        ? CompletableFuture.failedFuture(new IllegalStateException("Disconnected"))
                        : parts.computeIfAbsent(partition, unused -> openAfter(Futures.DONE));
            }
        }

        /** On a cluster this does not block, since Jedis borrows a socket only for a command. */
        private CompletableFuture<Connection> openAfter(CompletableFuture<Void> refreshed) {
            return refreshed.thenApply(ignored -> blocking.connect());
        }

        /** Messages may be queuing for the same server, so they start afresh too. */
        @Override
        public boolean reroute(int partition, String key) {
            CompletableFuture<Connection> commands;
            CompletableFuture<Connection> messages;
            synchronized (this) {
                commands = closed ? null : parts.put(partition, openAfter(slots.refresh(key)));
                messages = parts.remove(MESSAGES);
            }
            discard(commands);
            discard(messages);
            return true;
        }

        @Override
        public void close() {
            List<CompletableFuture<Connection>> open;
            synchronized (this) {
                closed = true;
                open = List.copyOf(parts.values());
                parts.clear();
            }
            open.forEach(this::discard);
        }

        private void discard(@Nullable CompletableFuture<Connection> part) {
            if (part != null) {
                part.thenAccept(Connection::close);
            }
        }
    }
}
