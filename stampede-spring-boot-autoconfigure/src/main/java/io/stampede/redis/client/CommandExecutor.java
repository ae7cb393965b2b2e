package io.stampede.redis.client;

import io.stampede.concurrent.Futures;
import io.stampede.concurrent.Time;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.ToIntFunction;
import java.util.stream.Stream;

/**
 * Sends commands on the current connection, and fails each one that is not answered in time.
 *
 * <p>Timeouts are counted in ticks of the node's timer. A command then needs no timer of its own, and a pause of this
 * process, in which nothing ticks, is not mistaken for a slow Redis. The class has no lock.
 */
public final class CommandExecutor {

    private static final int KEYS_PER_TIMEOUT = 1000;

    private record Pending(CompletableFuture<Reply> reply, long lastTick) {}

    private final Reconnector<RedisDriver.Connection> connection;
    private final RedisAvailability availability;
    private final Duration timeout;
    private final Duration tick;
    private final long ticksPerTimeout;
    private final Time time;
    private final List<ServerClock> clocks;
    private final Queue<Pending> pending = new ConcurrentLinkedQueue<>();
    private final AtomicLong ticks = new AtomicLong();

    public CommandExecutor(
            RedisDriver driver, int partitions, Duration timeout, RedisAvailability availability, Time time) {
        this.availability = availability;
        clocks = Stream.generate(ServerClock::new).limit(partitions).toList();
        this.timeout = timeout;
        this.time = time;
        connection = new Reconnector<>(driver::connect, RedisDriver.Connection::close, time);
        tick = Duration.ofMillis(Math.max(1, Math.min(25, timeout.toMillis() / 10)));
        ticksPerTimeout = timeout.dividedBy(tick);
    }

    /** How often {@link #tick()} must be called. */
    public Duration tickLength() {
        return tick;
    }

    public void tick() {
        long now = ticks.incrementAndGet();
        pending.removeIf(each -> each.reply.isDone()
                || (now > each.lastTick
                        && each.reply.completeExceptionally(new TimeoutException(
                                "No answer within stampede.redis.timeout, " + timeout.toMillis() + " ms"))));
    }

    /** The clock of the server that holds a partition. In a cluster the servers' clocks may differ. */
    public ServerClock clock(int partition) {
        return clocks.get(partition);
    }

    /** Sends a command, and takes the node offline if it fails. */
    public CompletableFuture<Reply> call(Command command) {
        return send(command, 1).whenComplete((reply, failure) -> {
            if (failure != null) {
                availability.goOffline(failure);
            }
        });
    }

    /**
     * Groups items by partition, makes one {@link #call} for each group, and gives the reader each group with its
     * reply. The reader may run on several threads at once.
     */
    public <T> CompletableFuture<Void> callEach(
            List<T> items,
            ToIntFunction<T> partition,
            BiFunction<Integer, List<T>, Command> command,
            BiConsumer<List<T>, Reply> reader) {
        Map<Integer, List<T>> parts = new TreeMap<>();
        items.forEach(item -> parts.computeIfAbsent(partition.applyAsInt(item), unused -> new ArrayList<>())
                .add(item));
        List<CompletableFuture<?>> calls = new ArrayList<>();
        parts.forEach((index, part) ->
                calls.add(call(command.apply(index, part)).thenAccept(reply -> reader.accept(part, reply))));
        return Futures.all(calls);
    }

    /**
     * Sends a command, and leaves it to the caller to decide what a failure means.
     *
     * @param timeouts how many times {@code stampede.redis.timeout} to wait. Every 1,000 keys add one more.
     */
    public CompletableFuture<Reply> send(Command command, double timeouts) {
        int extra = command.keyCount() / KEYS_PER_TIMEOUT;
        Pending call =
                new Pending(new CompletableFuture<>(), ticks.get() + (long) ((timeouts + extra) * ticksPerTimeout));
        RedisDriver.Connection open = connection.current();
        if (open == null) {
            return CompletableFuture.failedFuture(new IllegalStateException("Not connected"));
        }
        pending.add(call);
        attempt(open, command, call);
        return call.reply;
    }

    /**
     * The script gets a deadline that is no later than our timeout, so that it cannot take effect after its caller has
     * given up. A script that arrives too late replies with a negative time.
     */
    private void attempt(RedisDriver.Connection open, Command command, Pending call) {
        ServerClock clock = clock(command.partition());
        long sent = time.now();
        long deadline = sent + (call.lastTick - ticks.get()) * tick.toNanos();
        Futures.attempt(() -> open.run(command.dueBy(deadline, clock)))
                .thenAccept(items -> {
                    Reply reply = new Reply(items, sent, time.now());
                    if (command.script() != Script.READ) {
                        clock.observe(Math.abs(reply.serverTime()), sent, reply.received());
                    }
                    if (reply.serverTime() >= 0) {
                        call.reply.complete(reply);
                    } else if (!call.reply.isDone() && call.lastTick > ticks.get()) {
                        // The script found its deadline passed although we are still waiting. This process was paused,
                        // or Redis's clock has jumped, so send the command again with a new deadline.
                        attempt(open, command, call);
                    }
                })
                .exceptionally(failure -> {
                    call.reply.completeExceptionally(Futures.unwrap(failure));
                    return null;
                });
    }

    public void publish(String channel, String message) {
        RedisDriver.Connection open = connection.current();
        if (open != null) {
            open.publish(channel, message);
        }
    }

    public boolean isConnected() {
        return connection.current() != null;
    }

    public CompletableFuture<?> connect() {
        return connection.connect();
    }

    /** Drops the connection, and with it every command that the client has not sent yet. */
    public void disconnect() {
        connection.drop();
        pending.forEach(each -> each.reply.completeExceptionally(new IllegalStateException("Disconnected")));
    }
}
