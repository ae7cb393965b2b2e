package io.stampede.redis.client;

import io.stampede.core.concurrent.Futures;
import io.stampede.core.concurrent.Time;
import io.stampede.redis.partition.ServerClock;
import io.stampede.redis.partition.Stall;
import io.stampede.redis.protocol.Command;
import io.stampede.redis.protocol.Reply;
import io.stampede.redis.protocol.Script;
import io.stampede.redis.protocol.ScriptRunner;
import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntPredicate;

/**
 * Sends commands on one connection, and fails each that is not answered in time. A command's time starts again whenever
 * an earlier one is answered, because it was then waiting in our own queue and not for Redis. A command that a new
 * primary refuses, as verified.lua describes, is sent again at each tick until its time is up.
 *
 * <p>Timeouts are counted in ticks of the node's timer. A command then needs no timer of its own, and a pause of this
 * process, in which nothing ticks, is not mistaken for a slow Redis. The class has no lock.
 */
final class TimedConnection {

    /** However steadily the queue moves, a command gets only this many timeouts beyond its own. */
    private static final int MOST_TIMEOUTS_IN_QUEUE = 7;

    private static final int KEYS_PER_TIMEOUT = 1000;
    private static final long NONE = Long.MAX_VALUE;

    private final class Pending {

        final CompletableFuture<Reply> reply = new CompletableFuture<>();
        final long number = sent.incrementAndGet();
        final Command command;
        final ServerClock clock;
        final Stall stall;
        final long allowedTicks;
        final long lastTickInQueue;
        volatile long lastTick;
        volatile boolean wasQueued;
        volatile boolean wasRefused;

        Pending(Command command, ServerClock clock, Stall stall, long allowedTicks) {
            this.command = command;
            this.clock = clock;
            this.stall = stall;
            this.allowedTicks = allowedTicks;
            lastTick = ticks.get() + allowedTicks;
            lastTickInQueue = lastTick + MOST_TIMEOUTS_IN_QUEUE * ticksPerTimeout;
        }
    }

    private final Reconnector<RedisDriver.Connection> connection;
    private final ScriptRunner scripts;
    private final Duration timeout;
    private final long tickNanos;
    private final long ticksPerTimeout;
    private final Runnable onRefusal;
    private final Time time;
    private final Queue<Pending> pending = new ConcurrentLinkedQueue<>();
    private final AtomicLong ticks = new AtomicLong();
    private final AtomicLong sent = new AtomicLong();

    /** The lowest number among the commands that were answered since the last tick. */
    private final AtomicLong earliestAnswered = new AtomicLong(NONE);

    /** Only the timer uses this. */
    private long nextReportOfRefusal;

    /** @param onRefusal runs once in each timeout for as long as a new primary refuses commands */
    TimedConnection(
            Reconnector<RedisDriver.Connection> connection,
            ScriptRunner scripts,
            Duration timeout,
            Duration tick,
            Runnable onRefusal,
            Time time) {
        this.onRefusal = onRefusal;
        this.connection = connection;
        this.scripts = scripts;
        this.timeout = timeout;
        this.time = time;
        tickNanos = tick.toNanos();
        ticksPerTimeout = timeout.dividedBy(tick);
    }

    Reconnector<RedisDriver.Connection> connection() {
        return connection;
    }

    void tick() {
        long now = ticks.incrementAndGet();
        long earliest = earliestAnswered.getAndSet(NONE);
        pending.removeIf(each -> {
            if (!each.reply.isDone() && earliest < each.number) {
                each.wasQueued = true;
                each.lastTick = Math.max(each.lastTick, Math.min(now + each.allowedTicks, each.lastTickInQueue));
            }
            if (!each.reply.isDone() && now > each.lastTick) {
                timeOut(each);
            }
            if (!each.reply.isDone() && each.wasRefused) {
                sendAgain(each, now);
            }
            return each.reply.isDone();
        });
    }

    private void timeOut(Pending call) {
        String within = " within stampede.redis.timeout, " + timeout.toMillis() + " ms";
        if (call.wasRefused) {
            // This counts as silence, because a connection that is left on an old primary would be refused for ever.
            fail(call, new TimeoutException("The server was not verified as the primary" + within));
        } else {
            call.stall.begin();
            RedisDriver.Connection open = connection.current();
            boolean connected = open != null && !open.isReconnecting();
            fail(
                    call,
                    new TimeoutException(
                            connected ? "No answer" + within : "The connection was lost, and is not back"));
        }
    }

    private void sendAgain(Pending call, long tick) {
        if (tick >= nextReportOfRefusal) {
            nextReportOfRefusal = tick + ticksPerTimeout;
            onRefusal.run();
        }
        RedisDriver.Connection open = connection.current();
        if (open != null) {
            call.wasRefused = false;
            attempt(open, call);
        }
    }

    /** Returns true once when a command has failed, and two more timeouts have brought no answer from its partition. */
    boolean hasFallenSilent(Stall stall) {
        return stall.isSilentSinceBefore(ticks.get() - 2 * ticksPerTimeout);
    }

    /** A command that comes while the connection is being opened waits for it, within its own time. */
    CompletableFuture<Reply> send(Command command, ServerClock clock, Stall stall, double timeouts) {
        int extra = command.keyCount() / KEYS_PER_TIMEOUT;
        Pending call = new Pending(command, clock, stall, (long) ((timeouts + extra) * ticksPerTimeout));
        RedisDriver.Connection open = connection.current();
        pending.add(call);
        if (open != null) {
            attempt(open, call);
        } else {
            connection.whenOpen().whenComplete((opened, failure) -> {
                if (failure != null) {
                    call.reply.completeExceptionally(Futures.unwrap(failure));
                } else if (!call.reply.isDone()) {
                    attempt(opened, call);
                }
            });
        }
        return call.reply;
    }

    /**
     * The script gets a deadline that is no later than our timeout, so that it cannot take effect after its caller has
     * given up. A script that arrives too late replies with a negative time, and so does one that a new primary refuses.
     */
    private void attempt(RedisDriver.Connection open, Pending call) {
        Command command = call.command;
        ServerClock clock = call.clock;
        long sentAt = time.now();
        long deadline = sentAt + (call.lastTick - ticks.get()) * tickNanos;
        Futures.attempt(() -> scripts.run(open::run, command.dueBy(deadline, clock::at)))
                .thenAccept(items -> {
                    Reply reply = new Reply(items, sentAt, time.now());
                    if (reply.serverTime() < 0 && command.script().needsVerifiedServer()) {
                        // This gives later commands no more time, since they are not waiting behind it.
                        call.stall.end();
                        call.wasRefused = true;
                        return;
                    }
                    answered(call);
                    if (command.script() != Script.READ) {
                        clock.observe(Math.abs(reply.serverTime()), sentAt, reply.received());
                    }
                    if (reply.serverTime() >= 0) {
                        call.reply.complete(reply);
                    } else if (!call.reply.isDone() && call.lastTick > ticks.get()) {
                        // The script found its deadline passed although we are still waiting. It stood in our queue,
                        // this process was paused, or Redis's clock has jumped. So send it again with a new deadline,
                        // which must allow for the same queue.
                        call.lastTick = call.wasQueued ? call.lastTickInQueue : call.lastTick;
                        attempt(open, call);
                    }
                })
                .exceptionally(failure -> {
                    if (ErrorReplies.keepsConnection(failure)) {
                        answered(call);
                        call.reply.completeExceptionally(Futures.unwrap(failure));
                    } else {
                        fail(call, Futures.unwrap(failure));
                    }
                    return null;
                });
    }

    private void answered(Pending call) {
        if (call.number < earliestAnswered.get()) {
            earliestAnswered.accumulateAndGet(call.number, Math::min);
        }
        call.stall.answered();
        connection.works();
    }

    private void fail(Pending call, Throwable failure) {
        if (!call.reply.isDone()) {
            call.stall.failedAt(ticks.get());
            call.reply.completeExceptionally(failure);
        }
    }

    /** Stops waiting for the commands of some partitions. */
    void giveUp(IntPredicate partitions) {
        for (Pending each : pending) {
            if (partitions.test(each.command.partition())) {
                each.reply.completeExceptionally(new IllegalStateException("Disconnected"));
            }
        }
    }
}
