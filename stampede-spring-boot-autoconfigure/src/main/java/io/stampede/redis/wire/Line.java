package io.stampede.redis.wire;

import io.stampede.engine.Futures;
import io.stampede.engine.Time;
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
public final class Line {

    private static final int KEYS_PER_TIMEOUT = 1000;

    private record Pending(CompletableFuture<Reply> reply, long lastTick) {}

    private final Redial<Wire.Connection> connection;
    private final Duration timeout;
    private final Duration tick;
    private final Time time;
    private final List<ServerClock> clocks;
    private final Queue<Pending> pending = new ConcurrentLinkedQueue<>();
    private final AtomicLong ticks = new AtomicLong();

    public Line(Wire wire, int partitions, Duration timeout, Time time) {
        clocks = Stream.generate(ServerClock::new).limit(partitions).toList();
        this.timeout = timeout;
        this.time = time;
        connection = new Redial<>(wire::connect, Wire.Connection::close, time);
        tick = Duration.ofMillis(Math.max(1, Math.min(25, timeout.toMillis() / 10)));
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

    /** A command whose first argument is the time after which it should do nothing, since nobody waits for it. */
    public Command perishable(Script script, int partition, int keys) {
        long deadline = time.now() + timeout.toNanos() * (2 + keys / KEYS_PER_TIMEOUT);
        return new Command(script, partition).with(clock(partition).at(deadline));
    }

    /** Waits so many times {@code redis.timeout} for the reply, and longer for a command with very many keys. */
    public CompletableFuture<Reply> send(Command command, double timeouts) {
        Wire.Connection open = connection.current();
        if (open == null) {
            return CompletableFuture.failedFuture(new IllegalStateException("Not connected"));
        }
        CompletableFuture<Reply> reply = new CompletableFuture<>();
        int extra = command.keyCount() / KEYS_PER_TIMEOUT;
        pending.add(new Pending(reply, ticks.get() + (long) ((timeouts + extra) * timeout.dividedBy(tick))));
        long sent = time.now();
        Futures.attempt(() -> open.run(command)).whenComplete((items, failure) -> {
            if (failure == null) {
                receive(command, items, sent, reply);
            } else {
                reply.completeExceptionally(Futures.unwrap(failure));
            }
        });
        return reply;
    }

    private void receive(Command command, List<?> items, long sent, CompletableFuture<Reply> reply) {
        Reply received = new Reply(items, sent, time.now());
        if (command.script() != Script.READ) {
            clock(command.partition()).observe(Math.abs(received.serverTime()), sent, received.received());
        }
        if (received.serverTime() < 0) {
            reply.completeExceptionally(new TimeoutException("A command reached Redis after its deadline"));
        } else {
            reply.complete(received);
        }
    }

    public void publish(String channel, String message) {
        Wire.Connection open = connection.current();
        if (open != null) {
            open.publish(channel, message);
        }
    }

    public boolean isConnected() {
        return connection.current() != null;
    }

    public CompletableFuture<?> connect() {
        return connection.dial();
    }

    /** Drops the connection, and with it every command that the client has not sent yet. */
    public void disconnect() {
        connection.drop();
        pending.forEach(each -> each.reply.completeExceptionally(new IllegalStateException("Disconnected")));
    }
}
