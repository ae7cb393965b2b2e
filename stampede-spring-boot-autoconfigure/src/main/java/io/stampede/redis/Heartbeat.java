package io.stampede.redis;

import io.stampede.core.concurrent.Futures;
import io.stampede.core.concurrent.Time;
import io.stampede.redis.client.CommandExecutor;
import io.stampede.redis.client.RedisContext;
import io.stampede.redis.client.Subscriber;
import io.stampede.redis.eviction.EvictionFeed;
import io.stampede.redis.eviction.Evictions;
import io.stampede.redis.partition.Partitions;
import io.stampede.redis.store.KeyCountEstimate;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;

/**
 * Decides when this node tells Redis that it is alive, which is four times a second. A <em>round</em> connects if need
 * be, and has each {@link PartitionHeartbeat} send one heartbeat. It leaves out a partition whose last heartbeat is still
 * unanswered, so that a silent shard delays no other.
 *
 * <p>The heartbeat is stopped or running. The monitor covers that and the timing of rounds. The monitors of the
 * partitions' heartbeats are taken inside it, and no reply is awaited under it.
 */
final class Heartbeat {

    static final long INTERVAL = EvictionFeed.LEASE.toNanos() / 4;

    /** Just over ten intervals, and less than the 3 s of silence after which every release takes a node off the roster. */
    static final long IDLE_INTERVAL = Duration.ofMillis(2550).toNanos();

    /** Reading a key count costs Redis more than the rest of a heartbeat, so the stores take turns. */
    private static final int KEY_COUNTS_PER_HEARTBEAT = 2;

    private static final int HEARTBEATS_PER_KEY_COUNT = 4;

    /** The first connection gets longer, because a process that has just started is slow whatever Redis does. */
    private static final Duration FIRST_CONNECT_TIMEOUT = Duration.ofSeconds(3);

    private final Partitions partitions;
    private final CommandExecutor commands;
    private final List<PartitionHeartbeat> heartbeats;
    private final Subscriber subscriber;
    private final Evictions evictions;
    private final Time time;
    private final List<KeyCountEstimate> keyCounts = new CopyOnWriteArrayList<>();
    private CompletableFuture<Boolean> firstRound = new CompletableFuture<>();
    private boolean running;
    private boolean urgent;
    private boolean askedForLeases;
    private long nextDue;
    private long count;

    Heartbeat(
            RedisContext redis,
            List<PartitionHeartbeat> heartbeats,
            Subscriber subscriber,
            Evictions evictions,
            Time time) {
        this.partitions = redis.partitions();
        this.commands = redis.commands();
        this.heartbeats = heartbeats;
        this.subscriber = subscriber;
        this.evictions = evictions;
        this.time = time;
    }

    void add(KeyCountEstimate keyCount) {
        keyCounts.add(keyCount);
    }

    /** Returns a future that completes when the first round has succeeded or failed. */
    synchronized CompletableFuture<?> start() {
        running = true;
        heartbeats.forEach(PartitionHeartbeat::start);
        nextDue = time.now();
        firstRound = new CompletableFuture<>();
        return firstRound;
    }

    /** Leaves the rosters, so that no eviction and no roll call waits for this node. */
    CompletableFuture<?> stop() {
        synchronized (this) {
            running = false;
            heartbeats.forEach(PartitionHeartbeat::stop);
        }
        return Futures.all(heartbeats.stream().map(PartitionHeartbeat::leave).toList());
    }

    /** @param idle whether rounds are due only once in {@link #IDLE_INTERVAL}. Each is the same as any other. */
    void tick(boolean idle) {
        if (idle) {
            subscriber.expectPingsEvery(IDLE_INTERVAL);
        }
        boolean wantsLeases = evictions.keepsCopies() && subscriber.isListening();
        List<PartitionHeartbeat> sending;
        PartitionHeartbeat.Round round;
        CompletableFuture<Boolean> first;
        CompletableFuture<Void> connecting;
        synchronized (this) {
            // Some things should not wait for the next interval: a first lease, a failed command, and a first ping.
            urgent |= partitions.isReachable()
                    && (partitions.wantsHeartbeat() || (wantsLeases && !askedForLeases) || subscriber.wantsPing());
            sending = running ? due(idle) : List.of();
            if (sending.isEmpty()) {
                return;
            }
            sending.forEach(PartitionHeartbeat::reserve);
            PartitionHeartbeat lead = sending.stream()
                    .filter(each -> !each.lastFailed())
                    .findFirst()
                    .orElse(sending.get(0));
            urgent = false;
            askedForLeases = wantsLeases;
            nextDue = time.now() + INTERVAL;
            first = firstRound;
            round = new PartitionHeartbeat.Round(lead, wantsLeases, keyCountsDue(count++));
            connecting = commands.connect();
        }
        CompletableFuture<Void> connected =
                partitions.isReachable() ? Futures.DONE : within(connecting, !first.isDone());
        List<CompletableFuture<?>> ends = new ArrayList<>();
        sending.forEach(heartbeat -> ends.add(heartbeat.send(round, connected)));
        if (sending.size() == heartbeats.size()) {
            Futures.all(ends).whenComplete((ignored, failure) -> first.complete(true));
        }
    }

    /**
     * The heartbeats to send now. A partition that a round leaves out has to wait for the next. So a round waits for one
     * more interval for a partition that is merely slow, but not for one that has failed already.
     */
    private List<PartitionHeartbeat> due(boolean idle) {
        long late = time.now() - nextDue - (idle ? IDLE_INTERVAL - INTERVAL : 0);
        if (late < 0 && !urgent) {
            return List.of();
        }
        List<PartitionHeartbeat> free = new ArrayList<>();
        for (PartitionHeartbeat heartbeat : heartbeats) {
            if (!heartbeat.isInProgress()) {
                free.add(heartbeat);
            } else if (late < INTERVAL && !heartbeat.lastFailed()) {
                return List.of();
            }
        }
        return free;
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

    private CompletableFuture<Void> within(CompletableFuture<Void> connecting, boolean first) {
        long timeout = first ? FIRST_CONNECT_TIMEOUT.toNanos() : INTERVAL;
        return time.within(timeout, connecting.thenApply(opened -> true), false).thenAccept(opened -> {
            if (!opened) {
                throw new IllegalStateException("No answer to a new connection");
            }
        });
    }
}
