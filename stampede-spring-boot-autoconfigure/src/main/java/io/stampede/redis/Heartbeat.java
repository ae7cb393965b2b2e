package io.stampede.redis;

import io.stampede.core.concurrent.Futures;
import io.stampede.core.concurrent.Time;
import io.stampede.redis.client.Command;
import io.stampede.redis.client.CommandExecutor;
import io.stampede.redis.client.ErrorReplies;
import io.stampede.redis.client.KeyLayout;
import io.stampede.redis.client.PartitionAvailability;
import io.stampede.redis.client.RedisAvailability;
import io.stampede.redis.client.RedisContext;
import io.stampede.redis.client.Script;
import io.stampede.redis.client.Subscriber;
import io.stampede.redis.client.Tokens;
import io.stampede.redis.eviction.Evictions;
import io.stampede.redis.eviction.LocalLeases;
import io.stampede.redis.eviction.LocalRenewal;
import io.stampede.redis.eviction.NearCacheLease;
import io.stampede.redis.eviction.Recoveries;
import io.stampede.redis.eviction.Recovery;
import io.stampede.redis.store.KeyCountEstimate;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/**
 * Tells Redis four times a second that this node is alive. A <em>round</em> connects if need be, and sends one heartbeat
 * to each partition. That renews the leases of the near cache and of {@code LOCAL} caches, shares the automatic limits,
 * starts the replay of the partition's evictions, and decides its {@link PartitionAvailability}.
 *
 * <p>The heartbeat is stopped or running. Each partition has at most one heartbeat and one replay in progress, and a
 * round leaves out a partition whose heartbeat is overdue, so that a silent shard delays no other. The monitor covers
 * that state, and every effect that must not happen after {@link #stop}. No reply is awaited under it.
 */
final class Heartbeat {

    static final long INTERVAL = NearCacheLease.LEASE.toNanos() / 4;

    /** Just over ten intervals, and less than the 3 s of silence after which every release takes a node off the roster. */
    static final long IDLE_INTERVAL = Duration.ofMillis(2550).toNanos();

    /** In place of a lease's duration, this tells heartbeat.lua to take the node off the roster. */
    private static final long LEAVE = -1;

    /** Reading a key count costs Redis more than the rest of a heartbeat, so the stores take turns. */
    private static final int KEY_COUNTS_PER_HEARTBEAT = 2;

    private static final int HEARTBEATS_PER_KEY_COUNT = 4;

    /** The first connection gets longer, because a process that has just started is slow whatever Redis does. */
    private static final Duration FIRST_CONNECT_TIMEOUT = Duration.ofSeconds(3);

    /** A partition that was answering is out only after this much silence, so that a short stall is no outage. */
    private static final Duration SILENCE_TO_OUTAGE = NearCacheLease.LEASE;

    /** A heartbeat in an outage waits longer, since it may need a handshake with a new server. */
    private static final Duration WAIT_IN_OUTAGE = Duration.ofSeconds(2);

    /**
     * What the heartbeats of one round share.
     *
     * @param lead the partition that counts the nodes and pings the subscription
     */
    private record Round(int lead, boolean wantsLeases, LocalRenewal renewal, List<KeyCountEstimate> counted) {}

    private final Supplier<String> node;
    private final RedisAvailability availability;
    private final CommandExecutor commands;
    private final KeyLayout layout;
    private final List<NearCacheLease> nearCacheLeases;
    private final LocalLeases localLeases;
    private final Subscriber subscriber;
    private final Evictions evictions;
    private final Recoveries recoveries;
    private final FleetLimits limits;
    private final Time time;
    private final List<KeyCountEstimate> keyCounts = new CopyOnWriteArrayList<>();
    private CompletableFuture<Boolean> firstHeartbeat = new CompletableFuture<>();
    private boolean running;
    private final BitSet inProgress = new BitSet();
    private final Map<Integer, CompletableFuture<Boolean>> latestEnds = new HashMap<>();
    private final Map<Integer, CompletableFuture<Boolean>> replays = new HashMap<>();
    private boolean urgent;
    private boolean askedForLeases;
    private long nextDue;
    private long count;

    Heartbeat(
            RedisContext redis,
            List<NearCacheLease> nearCacheLeases,
            LocalLeases localLeases,
            Subscriber subscriber,
            Evictions evictions,
            Recoveries recoveries,
            FleetLimits limits,
            Time time) {
        this.node = redis.name();
        this.availability = redis.availability();
        this.commands = redis.commands();
        this.layout = redis.layout();
        this.nearCacheLeases = nearCacheLeases;
        this.localLeases = localLeases;
        this.subscriber = subscriber;
        this.evictions = evictions;
        this.recoveries = recoveries;
        this.limits = limits;
        this.time = time;
    }

    void add(KeyCountEstimate keyCount) {
        keyCounts.add(keyCount);
    }

    /** Returns a future that completes when the first heartbeat has succeeded or failed. */
    synchronized CompletableFuture<?> start() {
        running = true;
        recoveries.start();
        nextDue = time.now();
        firstHeartbeat = new CompletableFuture<>();
        return firstHeartbeat;
    }

    /** Leaves the rosters, so that no eviction and no roll call waits for this node. */
    CompletableFuture<?> stop() {
        Map<Integer, CompletableFuture<Boolean>> lastEnds;
        synchronized (this) {
            running = false;
            nearCacheLeases.forEach(NearCacheLease::end);
            lastEnds = Map.copyOf(latestEnds);
        }
        // A heartbeat that reached Redis after the leave would enter the node again.
        return Futures.all(lastEnds.entrySet().stream()
                .filter(end -> availability.of(end.getKey()).isReachable())
                .map(end -> end.getValue().thenCompose(ignored -> leave(end.getKey())))
                .toList());
    }

    /** A node with evictions that it cannot send stays listed, so that the others can find it missing. */
    private CompletableFuture<?> leave(int partition) {
        return evictions.replay(partition).thenCompose(ignored -> {
            if (evictions.hasBacklog(partition)) {
                return Futures.DONE;
            }
            Command command = command(partition, LEAVE, false);
            recoveries.of(partition).addArgumentsToLeave(command);
            return commands.sendHeartbeat(command, Duration.ZERO).thenAccept(reply -> {});
        });
    }

    /** @param idle whether rounds are due only once in {@link #IDLE_INTERVAL}. Each is the same as any other. */
    void tick(boolean idle) {
        if (idle) {
            subscriber.expectPingsEvery(IDLE_INTERVAL);
        }
        boolean wantsLeases = evictions.keepsCopies() && subscriber.isListening();
        int[] partitions;
        Round round;
        CompletableFuture<Boolean> first;
        CompletableFuture<Void> connecting;
        Map<Integer, CompletableFuture<Boolean>> over = new HashMap<>();
        synchronized (this) {
            // Some things should not wait for the next interval: a first lease, a failed command, and a first ping.
            urgent |= availability.isReachable()
                    && ((wantsLeases && !askedForLeases)
                            || availability.wantsHeartbeat()
                            || localLeases.wantsRenewal()
                            || subscriber.wantsPing());
            if (!running || !isRoundDue(idle)) {
                return;
            }
            partitions = allPartitions().filter(each -> !inProgress.get(each)).toArray();
            for (int partition : partitions) {
                inProgress.set(partition);
                over.put(partition, new CompletableFuture<>());
            }
            latestEnds.putAll(over);
            int lead = IntStream.of(partitions)
                    .filter(each -> !availability.of(each).missedHeartbeat())
                    .findFirst()
                    .orElse(partitions[0]);
            urgent = false;
            askedForLeases = wantsLeases;
            nextDue = time.now() + INTERVAL;
            first = firstHeartbeat;
            round = new Round(lead, wantsLeases, localLeases.beginRenewal(wantsLeases), keyCountsDue(count++));
            connecting = commands.connect();
        }
        CompletableFuture<Void> connected =
                availability.isReachable() ? Futures.DONE : within(connecting, !first.isDone());
        List<CompletableFuture<?>> answers = new ArrayList<>();
        List<CompletableFuture<?>> ends = new ArrayList<>();
        over.forEach((partition, ended) -> {
            CompletableFuture<Integer> answer = connected.thenCompose(ignored -> send(partition, round));
            answer.whenComplete((nodes, failure) -> ended.complete(true));
            answers.add(answer);
            ends.add(answer.handle((nodes, failure) ->
                            failure == null ? answered(partition, round, nodes) : failed(partition, failure))
                    .thenCompose(end -> end));
        });
        if (partitions.length == layout.partitions()) {
            ends.add(Futures.all(answers).thenRun(round.renewal::finish));
            Futures.all(ends).whenComplete((ignored, failure) -> first.complete(true));
        }
    }

    private IntStream allPartitions() {
        return IntStream.range(0, layout.partitions());
    }

    /**
     * A {@code LOCAL} cache's lease needs a round that all partitions answer. So a round waits for one more interval for
     * a partition that is merely slow, but not for one that has failed already.
     */
    private boolean isRoundDue(boolean idle) {
        long late = time.now() - nextDue - (idle ? IDLE_INTERVAL - INTERVAL : 0);
        if ((late < 0 && !urgent) || inProgress.cardinality() == layout.partitions()) {
            return false;
        }
        return late >= INTERVAL
                || inProgress.stream().allMatch(each -> availability.of(each).missedHeartbeat());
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

    /** Runs heartbeat.lua in one partition. The lead partition's future has the number of nodes in the fleet. */
    private CompletableFuture<Integer> send(int partition, Round round) {
        NearCacheLease nearCacheLease = nearCacheLeases.get(partition);
        long applied = nearCacheLease.lastApplied();
        Command command = command(
                partition, round.wantsLeases ? NearCacheLease.LEASE.toNanos() / 1000 : 0, partition == round.lead);
        Recovery recovery = recoveries.of(partition);
        Recovery.Exchange makingUp = recovery.begin(
                availability.of(partition).state().phase() == PartitionAvailability.Phase.OUTAGE, round.wantsLeases);
        makingUp.addArguments(command);
        round.renewal.addArguments(partition, command);
        // The automatic limits and the key counts are kept in the first partition.
        boolean first = partition == 0;
        FleetLimits.Exchange exchange = first ? limits.beginExchange() : FleetLimits.Exchange.NONE;
        exchange.addArguments(command);
        if (first) {
            round.counted.forEach(keyCount ->
                    keyCount.addToHeartbeat(command, commands.clock(0).at(time.now())));
        }
        return commands.sendHeartbeat(command, waitFor(availability.of(partition)))
                .thenApply(reply -> {
                    String epoch = reply.text();
                    long evicted = reply.number();
                    if (makingUp.answered(epoch, reply)) {
                        ifRunning(() -> urgent = true);
                    }
                    round.renewal.answered(partition, epoch, evicted, reply.text(), reply.sent());
                    if (recovery.isInDoubt()) {
                        round.renewal.withhold();
                    }
                    if (round.wantsLeases && recovery.allowsNearCopies()) {
                        ifRunning(() -> nearCacheLease.renew(epoch, evicted, reply.sent(), applied));
                    }
                    int nodes = (int) reply.number();
                    if (first) {
                        limits.answered(exchange, epoch, nodes, reply);
                        round.counted.forEach(keyCount -> keyCount.counted(reply.number() * nearCacheLeases.size()));
                    }
                    return nodes;
                });
    }

    private Duration waitFor(PartitionAvailability partition) {
        if (!partition.isReachable()) {
            return WAIT_IN_OUTAGE;
        }
        return partition.missedHeartbeat() ? SILENCE_TO_OUTAGE.minus(commands.timeout()) : Duration.ZERO;
    }

    /** A reply that arrives after {@link #stop} must neither renew a lease nor make Redis count as reachable. */
    private synchronized void ifRunning(Runnable action) {
        if (running) {
            action.run();
        }
    }

    private Command command(int partition, long leaseMicros, boolean lead) {
        return new Command(Script.HEARTBEAT, partition)
                .key(layout.roster(partition))
                .with(node.get(), Tokens.random(), leaseMicros, lead);
    }

    /** Returns when the replay has ended. The next heartbeat does not wait for that, and tries again if it has failed. */
    private CompletableFuture<?> answered(int partition, Round round, int nodes) {
        PartitionAvailability state = availability.of(partition);
        boolean lead = partition == round.lead;
        CompletableFuture<Boolean> replayed = new CompletableFuture<>();
        synchronized (this) {
            inProgress.clear(partition);
            if (!running) {
                return Futures.DONE;
            }
            // From here on new evictions go straight to Redis. If they still went into the backlog, a steady stream of
            // them could keep it from ever being empty.
            state.heartbeatAnswered();
            if (lead) {
                subscriber.check();
            }
            CompletableFuture<Boolean> underWay = replays.putIfAbsent(partition, replayed);
            if (underWay != null) {
                return underWay;
            }
        }
        return Futures.attempt(() -> evictions.replay(partition)).whenComplete((ignored, failure) -> {
            synchronized (this) {
                replays.remove(partition);
                if (running && failure == null && !recoveries.of(partition).awaitsOtherNodes()) {
                    evictions.ifBacklogIsEmpty(partition, state::backlogReplayed);
                }
                if (lead && state.isOnline()) {
                    availability.counted(nodes);
                }
            }
            replayed.complete(true);
        });
    }

    private CompletableFuture<?> failed(int partition, Throwable failure) {
        synchronized (this) {
            inProgress.clear(partition);
            if (!running) {
                return Futures.DONE;
            }
            if (!availability.of(partition).heartbeatFailed(failure)) {
                urgent = true;
            } else if (!ErrorReplies.keepsConnection(failure)) {
                // This keeps the client from sending buffered commands later. It fails the commands under way and runs
                // their callbacks, so it is done on the timer, outside this monitor.
                time.after(0, () -> commands.reconnect(partition));
                if (!availability.isReachable()) {
                    subscriber.stop();
                }
            }
        }
        if (partition == 0) {
            limits.unanswered();
        }
        return Futures.DONE;
    }
}
