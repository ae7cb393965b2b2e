package io.stampede.redis;

import io.stampede.concurrent.Futures;
import io.stampede.concurrent.Time;
import io.stampede.redis.client.Command;
import io.stampede.redis.client.CommandExecutor;
import io.stampede.redis.client.KeyLayout;
import io.stampede.redis.client.RedisAvailability;
import io.stampede.redis.client.RedisContext;
import io.stampede.redis.client.Script;
import io.stampede.redis.client.Subscriber;
import io.stampede.redis.client.Tokens;
import io.stampede.redis.invalidation.Evictions;
import io.stampede.redis.invalidation.LocalLeases;
import io.stampede.redis.invalidation.LocalRenewal;
import io.stampede.redis.invalidation.NearCacheLease;
import io.stampede.redis.store.KeyCountEstimate;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Tells Redis four times a second that this node is alive. Each heartbeat connects if need be, renews the leases of
 * the near cache and of {@code LOCAL} caches, shares the automatic limits, replays the backlog of evictions, and
 * reports the outcome to {@link RedisAvailability}.
 *
 * <p>The heartbeat is stopped or running, and while it runs at most one is in progress. The monitor covers that state,
 * and every effect that must not happen after {@link #stop}. No reply is awaited under it.
 */
final class Heartbeat {

    static final long INTERVAL = NearCacheLease.LEASE.toNanos() / 4;

    /** In place of a lease's duration, this tells heartbeat.lua to take the node off the roster. */
    private static final long LEAVE = -1;

    /** Reading a key count costs Redis more than the rest of a heartbeat, so the stores take turns. */
    private static final int KEY_COUNTS_PER_HEARTBEAT = 2;

    private static final int HEARTBEATS_PER_KEY_COUNT = 4;

    /** The first connection gets longer, because a process that has just started is slow whatever Redis does. */
    private static final Duration FIRST_CONNECT_TIMEOUT = Duration.ofSeconds(3);

    /** A new connection gets this many timeouts, since it may need a handshake with each primary of a cluster. */
    private static final int NEW_CONNECTION_TIMEOUTS = 8;

    private final String node;
    private final RedisAvailability availability;
    private final CommandExecutor commands;
    private final KeyLayout layout;
    private final List<NearCacheLease> nearCacheLeases;
    private final LocalLeases localLeases;
    private final Subscriber subscriber;
    private final Evictions evictions;
    private final FleetLimits limits;
    private final Time time;
    private final List<KeyCountEstimate> keyCounts = new CopyOnWriteArrayList<>();
    private CompletableFuture<Boolean> firstHeartbeat = new CompletableFuture<>();
    private boolean running;
    private boolean inProgress;
    private boolean askedForLeases;
    private long nextDue;
    private long count;

    Heartbeat(
            RedisContext redis,
            List<NearCacheLease> nearCacheLeases,
            LocalLeases localLeases,
            Subscriber subscriber,
            Evictions evictions,
            FleetLimits limits,
            Time time) {
        this.node = redis.node();
        this.availability = redis.availability();
        this.commands = redis.commands();
        this.layout = redis.layout();
        this.nearCacheLeases = nearCacheLeases;
        this.localLeases = localLeases;
        this.subscriber = subscriber;
        this.evictions = evictions;
        this.limits = limits;
        this.time = time;
    }

    void add(KeyCountEstimate keyCount) {
        keyCounts.add(keyCount);
    }

    /** Returns a future that completes when the first heartbeat has succeeded or failed. */
    synchronized CompletableFuture<?> start() {
        running = true;
        nextDue = time.now();
        firstHeartbeat = new CompletableFuture<>();
        return firstHeartbeat;
    }

    /** Leaves the rosters, so that no eviction waits for this node. */
    synchronized CompletableFuture<?> stop() {
        running = false;
        nearCacheLeases.forEach(NearCacheLease::end);
        List<CompletableFuture<?>> left = new ArrayList<>();
        for (int partition = 0; partition < nearCacheLeases.size() && availability.isOnline(); partition++) {
            left.add(commands.send(command(partition, LEAVE), 1));
        }
        return Futures.all(left);
    }

    void tick() {
        boolean first;
        boolean wantsLeases = evictions.keepsCopies() && subscriber.isListening();
        List<KeyCountEstimate> counted;
        synchronized (this) {
            // Some things should not wait for the next interval: a first lease, going back online, and a first ping.
            boolean urgent = availability.isReachable()
                    && ((wantsLeases && !askedForLeases)
                            || availability.isDegraded()
                            || localLeases.wantsRenewal()
                            || subscriber.wantsPing());
            if (!running || inProgress || (time.now() < nextDue && !urgent)) {
                return;
            }
            inProgress = true;
            askedForLeases = wantsLeases;
            nextDue = time.now() + INTERVAL;
            first = !firstHeartbeat.isDone();
            counted = keyCountsDue(count++);
        }
        int timeouts = availability.isReachable() ? 1 : NEW_CONNECTION_TIMEOUTS;
        Futures.attempt(() -> connected(first))
                .thenCompose(ignored -> send(timeouts, wantsLeases, counted))
                .thenCompose(nodes -> {
                    // From here on new evictions go straight to Redis. If they still went into the backlog, a steady
                    // stream of them could keep it from ever being empty.
                    ifRunning(availability::heartbeatAnswered);
                    return evictions.replay().thenApply(ignored -> nodes);
                })
                .whenComplete((nodes, failure) -> {
                    ended(nodes == null ? 0 : nodes, failure);
                    if (failure != null) {
                        limits.unanswered();
                    }
                });
    }

    private List<KeyCountEstimate> keyCountsDue(long heartbeat) {
        int size = keyCounts.size();
        int rounds =
                Math.max(HEARTBEATS_PER_KEY_COUNT, (size + KEY_COUNTS_PER_HEARTBEAT - 1) / KEY_COUNTS_PER_HEARTBEAT);
        return IntStream.range(0, size)
                .filter(index -> index % rounds == heartbeat % rounds)
                .mapToObj(keyCounts::get)
                .toList();
    }

    private CompletableFuture<Void> connected(boolean first) {
        if (commands.isConnected()) {
            return Futures.DONE;
        }
        long timeout = first ? FIRST_CONNECT_TIMEOUT.toNanos() : INTERVAL;
        return time.within(timeout, commands.connect().thenApply(opened -> true), false)
                .thenAccept(opened -> {
                    if (!opened) {
                        throw new IllegalStateException("No answer to a new connection");
                    }
                });
    }

    /** Runs heartbeat.lua in every partition, and returns the number of nodes in the fleet. */
    private CompletableFuture<Integer> send(int timeouts, boolean wantsLeases, List<KeyCountEstimate> counted) {
        List<CompletableFuture<?>> replies = new ArrayList<>();
        AtomicInteger nodes = new AtomicInteger();
        LocalRenewal renewal = localLeases.beginRenewal(wantsLeases);
        for (int partition = 0; partition < nearCacheLeases.size(); partition++) {
            boolean first = partition == 0;
            NearCacheLease nearCacheLease = nearCacheLeases.get(partition);
            long applied = nearCacheLease.lastApplied();
            Command command = command(partition, wantsLeases ? NearCacheLease.LEASE.toNanos() / 1000 : 0);
            renewal.addArguments(partition, command);
            int index = partition;
            FleetLimits.Exchange exchange = first ? limits.beginExchange() : FleetLimits.Exchange.NONE;
            exchange.addArguments(command);
            if (first) {
                counted.forEach(keyCount -> command.with(keyCount.name(), keyCount.spanMicros()));
            }
            replies.add(commands.send(command, timeouts).thenAccept(reply -> {
                String epoch = reply.text();
                long evicted = reply.number();
                renewal.answered(index, epoch, evicted, reply.text(), reply.sent());
                if (wantsLeases) {
                    ifRunning(() -> nearCacheLease.renew(epoch, evicted, reply.sent(), applied));
                }
                if (first) {
                    nodes.set((int) reply.number());
                    limits.answered(exchange, epoch, nodes.get(), reply);
                    counted.forEach(keyCount -> keyCount.counted(reply.number() * nearCacheLeases.size()));
                }
            }));
        }
        return Futures.all(replies).thenRun(renewal::finish).thenApply(ignored -> nodes.get());
    }

    /** A reply that arrives after {@link #stop} must neither renew a lease nor make Redis count as reachable. */
    private synchronized void ifRunning(Runnable action) {
        if (running) {
            action.run();
        }
    }

    private Command command(int partition, long leaseMicros) {
        return new Command(Script.HEARTBEAT, partition)
                .key(layout.roster(partition))
                .with(node, Tokens.random(), leaseMicros, partition == 0);
    }

    private synchronized void ended(int nodes, @Nullable Throwable failure) {
        inProgress = false;
        if (!running) {
            return;
        }
        if (failure == null) {
            evictions.ifBacklogIsEmpty(() -> availability.heartbeatSucceeded(nodes));
            subscriber.check();
        } else if (availability.heartbeatFailed(failure) && commands.isConnected()) {
            // Drop the connection, so that the client sends no buffered command later. That fails the commands under
            // way and runs their callbacks, so it is done on the timer, outside this monitor.
            time.after(0, commands::disconnect);
            subscriber.stop();
        }
        firstHeartbeat.complete(true);
    }
}
