package io.stampede.redis;

import io.stampede.concurrent.Futures;
import io.stampede.concurrent.Time;
import io.stampede.redis.client.Command;
import io.stampede.redis.client.CommandExecutor;
import io.stampede.redis.client.KeyLayout;
import io.stampede.redis.client.RedisAvailability;
import io.stampede.redis.client.Script;
import io.stampede.redis.client.Subscriber;
import io.stampede.redis.invalidation.Evictions;
import io.stampede.redis.invalidation.NearCacheLease;
import io.stampede.redis.store.KeyCountEstimate;
import io.stampede.redis.store.StoreContext;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Four times a second: connects if need be, renews the near-copy leases, replays evictions, and tells the link how that
 * went. One beat runs at a time, and the monitor covers its start and end.
 */
final class Heartbeat {

    private static final long INTERVAL = NearCacheLease.LEASE.toNanos() / 4;
    /** A census costs Redis more than all the rest of a beat, so they take turns. */
    private static final int CENSUSES_PER_BEAT = 2;

    private static final int BEATS_PER_CENSUS = 4;

    /** A process that has just started is slow, and says little about Redis. */
    private static final Duration FIRST_PATIENCE = Duration.ofSeconds(3);

    private static final int FIRST_TIMEOUTS = 8;

    private final RedisAvailability availability;
    private final CommandExecutor commands;
    private final KeyLayout layout;
    private final List<NearCacheLease> nearCacheLeases;
    private final Subscriber subscriber;
    private final Evictions evictions;
    private final Time time;
    private final List<KeyCountEstimate> keyCounts = new CopyOnWriteArrayList<>();
    private CompletableFuture<Boolean> firstBeat = new CompletableFuture<>();
    private boolean running;
    private boolean beating;
    private boolean leased;
    private long nextBeat;
    private long beats;

    Heartbeat(StoreContext context, Subscriber subscriber, Evictions evictions, Time time) {
        this.availability = context.availability();
        this.commands = availability.commands();
        this.layout = context.layout();
        this.nearCacheLeases = context.nearCacheLeases();
        this.subscriber = subscriber;
        this.evictions = evictions;
        this.time = time;
    }

    void add(KeyCountEstimate keyCount) {
        keyCounts.add(keyCount);
    }

    /** Completes when the first beat has succeeded or failed. */
    synchronized CompletableFuture<?> start() {
        running = true;
        nextBeat = time.now();
        firstBeat = new CompletableFuture<>();
        return firstBeat;
    }

    /** Leaves the rosters, so that no eviction waits for this node. */
    synchronized CompletableFuture<?> stop() {
        running = false;
        nearCacheLeases.forEach(NearCacheLease::end);
        List<CompletableFuture<?>> left = new ArrayList<>();
        for (int partition = 0; partition < nearCacheLeases.size() && availability.isOnline(); partition++) {
            left.add(commands.send(command(partition, -1), 1));
        }
        return Futures.all(left);
    }

    void tick() {
        boolean first;
        boolean leases = evictions.keepsCopies() && subscriber.isListening();
        List<KeyCountEstimate> counted;
        synchronized (this) {
            boolean urgent = availability.isReachable()
                    && ((leases && !leased) || availability.isDegraded() || subscriber.wantsPing());
            if (!running || beating || (time.now() < nextBeat && !urgent)) {
                return;
            }
            beating = true;
            leased = leases;
            nextBeat = time.now() + INTERVAL;
            first = !firstBeat.isDone();
            counted = censusesOf(beats++);
        }
        // A new connection may have its handshakes ahead of it, one for each primary of a cluster.
        int timeouts = availability.isReachable() ? 1 : FIRST_TIMEOUTS;
        Futures.attempt(() -> connected(first))
                .thenCompose(ignored -> beat(timeouts, leases, counted))
                .thenCompose(nodes -> {
                    reached();
                    return evictions.replay().thenApply(ignored -> nodes);
                })
                .whenComplete((nodes, failure) -> ended(nodes == null ? 0 : nodes, failure));
    }

    private List<KeyCountEstimate> censusesOf(long beat) {
        int size = keyCounts.size();
        int rounds = Math.max(BEATS_PER_CENSUS, (size + CENSUSES_PER_BEAT - 1) / CENSUSES_PER_BEAT);
        return IntStream.range(0, size)
                .filter(index -> index % rounds == beat % rounds)
                .mapToObj(keyCounts::get)
                .toList();
    }

    private CompletableFuture<Void> connected(boolean first) {
        if (commands.isConnected()) {
            return Futures.DONE;
        }
        long patience = first ? FIRST_PATIENCE.toNanos() : INTERVAL;
        return time.within(patience, commands.connect().thenApply(opened -> true), false)
                .thenAccept(opened -> {
                    if (!opened) {
                        throw new IllegalStateException("No answer to a new connection");
                    }
                });
    }

    /** Answers the number of nodes. */
    private CompletableFuture<Integer> beat(int timeouts, boolean leases, List<KeyCountEstimate> counted) {
        List<CompletableFuture<?>> replies = new ArrayList<>();
        AtomicInteger nodes = new AtomicInteger();
        for (int partition = 0; partition < nearCacheLeases.size(); partition++) {
            boolean first = partition == 0;
            NearCacheLease nearCacheLease = nearCacheLeases.get(partition);
            long heard = nearCacheLease.heard();
            Command command = command(partition, leases ? NearCacheLease.LEASE.toNanos() / 1000 : 0);
            if (first) {
                counted.forEach(keyCount -> command.with(keyCount.name(), keyCount.spanMicros()));
            }
            replies.add(commands.send(command, timeouts).thenAccept(reply -> {
                String epoch = reply.text();
                long evicted = reply.number();
                if (leases) {
                    offer(() -> nearCacheLease.offer(epoch, evicted, reply.sent(), heard));
                }
                if (first) {
                    nodes.set((int) reply.number());
                    counted.forEach(keyCount -> keyCount.counted(reply.number() * nearCacheLeases.size()));
                }
            }));
        }
        return Futures.all(replies).thenApply(ignored -> nodes.get());
    }

    /** From here on evictions go straight to Redis, or a stream of them could keep the replay from ever ending. */
    private synchronized void reached() {
        if (running) {
            availability.reached();
        }
    }

    /** A lease that arrives after {@link #stop} must not be taken up. */
    private synchronized void offer(Runnable offer) {
        if (running) {
            offer.run();
        }
    }

    private Command command(int partition, long leaseMicros) {
        return new Command(Script.BEAT, partition)
                .key(layout.roster(partition))
                .with(availability.node(), RedisAvailability.token(), leaseMicros, partition == 0);
    }

    private synchronized void ended(int nodes, @Nullable Throwable failure) {
        beating = false;
        if (!running) {
            return;
        }
        if (failure == null) {
            evictions.ifAllConfirmed(() -> availability.beatSucceeded(nodes));
            subscriber.check();
        } else if (availability.beatFailed(failure) && commands.isConnected()) {
            time.after(0, commands::disconnect);
            subscriber.stop();
        }
        firstBeat.complete(true);
    }
}
