package io.stampede.redis.client;

import io.stampede.core.concurrent.Futures;
import io.stampede.redis.partition.Partition;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.ToLongFunction;

/**
 * Lets callers share commands of one kind in one partition. A script costs Redis far less for each further key than for
 * its first, and so does a command in the client.
 *
 * <p>A caller's items are sent at once unless such a command is under way, so a lone caller never waits for company.
 * Otherwise they wait until it has ended, or at the longest for the next tick, and go together with all others that have
 * come by then. No caller gets the reply of a command that was sent before they came.
 *
 * <p>The monitor covers the count and the queue. Commands are sent and callers answered outside it, and only the monitor of the
 * partition's clock is taken inside it.
 *
 * @param <T> an item, such as a key to read
 * @param <R> the answer for one item
 */
public final class Gathering<T, R> {

    /** Each such part of a round trip allows one more command, so that callers of a distant Redis wait little longer. */
    private static final long ROUND_TRIP_PER_COMMAND = Duration.ofNanos(250_000).toNanos();

    /** Redis serves nobody else while a script runs. One caller's items may be more, since they are never divided. */
    private static final int MOST_ITEMS = 64;

    private record Caller<T, R>(List<T> items, CompletableFuture<List<R>> answers) {}

    private final Partition partition;
    private final Function<List<T>, CompletableFuture<List<R>>> sender;
    private final ToLongFunction<T> bytes;
    private final long mostBytes;
    private final Consumer<Gathering<?, ?>> sendAtNextTick;

    /** Counts the commands that were sent since {@link #tick} last gave up waiting for the earlier ones. */
    private int underWay;

    private int ticks;
    private List<Caller<T, R>> waiting = new ArrayList<>();

    /** See {@link CommandExecutor#gathering}. */
    Gathering(
            Partition partition,
            Function<List<T>, CompletableFuture<List<R>>> sender,
            ToLongFunction<T> bytes,
            long mostBytes,
            Consumer<Gathering<?, ?>> sendAtNextTick) {
        this.partition = partition;
        this.sender = sender;
        this.bytes = bytes;
        this.mostBytes = mostBytes;
        this.sendAtNextTick = sendAtNextTick;
    }

    /** Completes with an answer for each item, or fails as the command that carried them did. */
    public CompletableFuture<List<R>> send(List<T> items) {
        int tick;
        synchronized (this) {
            if (!waiting.isEmpty() || isBusy()) {
                if (waiting.isEmpty()) {
                    sendAtNextTick.accept(this);
                }
                Caller<T, R> caller = new Caller<>(items, new CompletableFuture<>());
                waiting.add(caller);
                return caller.answers;
            }
            tick = count();
        }
        return sendCounted(items, tick);
    }

    /** Sends the items of all who wait. The commands that have kept them waiting no longer count, since they may hang. */
    void tick() {
        synchronized (this) {
            if (!waiting.isEmpty()) {
                ticks++;
                underWay = 0;
            }
        }
        sendWaiting();
    }

    private boolean isBusy() {
        return underWay > 0 && underWay > partition.clock().roundTrip() / ROUND_TRIP_PER_COMMAND;
    }

    private synchronized int count() {
        underWay++;
        return ticks;
    }

    private CompletableFuture<List<R>> sendCounted(List<T> items, int tick) {
        // The next command leaves before these callers are woken, so that Redis has work meanwhile.
        return Futures.attempt(() -> sender.apply(items)).whenComplete((answers, failure) -> {
            synchronized (this) {
                underWay -= tick == ticks ? 1 : 0;
            }
            sendWaiting();
        });
    }

    /** Sends the items of all who wait, in as few commands as the limits allow. */
    private void sendWaiting() {
        List<Caller<T, R>> callers;
        synchronized (this) {
            if (waiting.isEmpty() || isBusy()) {
                return;
            }
            callers = waiting;
            waiting = new ArrayList<>();
        }
        int from = 0;
        int items = 0;
        long size = 0;
        for (int i = 0; i < callers.size(); i++) {
            List<T> next = callers.get(i).items;
            long nextSize = 0;
            for (T item : next) {
                nextSize += bytes.applyAsLong(item);
            }
            if (i > from && (items + next.size() > MOST_ITEMS || size + nextSize > mostBytes)) {
                sendTogether(callers.subList(from, i));
                from = i;
                items = 0;
                size = 0;
            }
            items += next.size();
            size += nextSize;
        }
        sendTogether(callers.subList(from, callers.size()));
    }

    private void sendTogether(List<Caller<T, R>> callers) {
        List<T> items = new ArrayList<>(callers.size());
        callers.forEach(caller -> items.addAll(caller.items));
        sendCounted(items, count()).whenComplete((answers, failure) -> {
            int from = 0;
            for (Caller<T, R> caller : callers) {
                if (failure == null) {
                    caller.answers.complete(answers.subList(from, from + caller.items.size()));
                } else {
                    caller.answers.completeExceptionally(Futures.unwrap(failure));
                }
                from += caller.items.size();
            }
        });
    }
}
