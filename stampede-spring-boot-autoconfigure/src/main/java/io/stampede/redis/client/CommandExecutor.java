package io.stampede.redis.client;

import io.stampede.concurrent.Futures;
import io.stampede.concurrent.Time;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;

/**
 * The connection, with a deadline on every command. Deadlines are counted in ticks rather than timed, which costs a
 * command no timer, and does not blame Redis for a pause of this process.
 */
public final class CommandExecutor {

    private static final int KEYS_PER_TIMEOUT = 1000;

    private record Pending(CompletableFuture<Reply> reply, long lastTick) {}

    private final Reconnector<RedisDriver.Connection> connection;
    private final Duration timeout;
    private final Duration tick;
    private final long ticksPerTimeout;
    private final Time time;
    private final List<ServerClock> clocks;
    private final Queue<Pending> pending = new ConcurrentLinkedQueue<>();
    private final AtomicLong ticks = new AtomicLong();

    public CommandExecutor(RedisDriver driver, int partitions, Duration timeout, Time time) {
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

    /** The servers of a cluster each have their own. */
    public ServerClock clock(int partition) {
        return clocks.get(partition);
    }

    /** Waits so many times {@code redis.timeout} for the reply, and longer for a command with very many keys. */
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

    /** Redis's deadline is no later than ours, so that nothing takes effect after it has timed out. */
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
                        // Late although we still wait: this process was paused, or Redis's clock has jumped.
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
