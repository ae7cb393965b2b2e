package io.stampede.redis;

import io.stampede.core.concurrent.Futures;
import io.stampede.core.concurrent.Time;
import io.stampede.redis.client.ErrorReplies;
import io.stampede.redis.client.RedisContext;
import io.stampede.redis.client.Subscriber;
import io.stampede.redis.eviction.EvictionFeed;
import io.stampede.redis.eviction.Evictions;
import io.stampede.redis.eviction.Recovery;
import io.stampede.redis.partition.Partition;
import io.stampede.redis.protocol.HeartbeatReply;
import io.stampede.redis.protocol.HeartbeatRequest;
import io.stampede.redis.store.KeyCountEstimate;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Sends one partition's heartbeats when {@link Heartbeat} says so, and acts on each answer. An answer renews the leases
 * of the near cache and of {@code LOCAL} caches, shares the automatic limits, and starts the replay of the partition's
 * unsent evictions. Answers and failures decide whether the partition is online.
 *
 * <p>It is stopped or running, and has at most one heartbeat and one replay in progress. The monitor covers that state,
 * and every effect that must not happen after {@link #stop}. So the locks of the partition, of its leases and of the
 * {@link Subscriber} are taken inside it. No reply is awaited under it.
 */
final class PartitionHeartbeat {

    /** A partition that was answering is out only after this much silence, so that a short stall is no outage. */
    private static final Duration SILENCE_TO_OUTAGE = EvictionFeed.LEASE;

    /** A heartbeat in an outage waits longer, since it may need a handshake with a new server. */
    private static final Duration WAIT_IN_OUTAGE = Duration.ofSeconds(2);

    /**
     * What the heartbeats of one round share.
     *
     * @param lead the one that counts the nodes and pings the subscription
     */
    record Round(PartitionHeartbeat lead, boolean wantsLeases, List<KeyCountEstimate> counted) {}

    private final int number;
    private final Partition partition;
    private final RedisContext redis;
    private final EvictionFeed feed;
    private final Recovery recovery;
    private final Subscriber subscriber;
    private final Evictions evictions;
    private final FleetLimits limits;
    private final Time time;
    private boolean running;
    private boolean inProgress;

    /** Completes when the latest heartbeat has been answered or has failed. */
    private volatile CompletableFuture<Boolean> latestOver = CompletableFuture.completedFuture(true);

    private @Nullable CompletableFuture<Boolean> replay;

    PartitionHeartbeat(
            Partition partition,
            RedisContext redis,
            EvictionFeed feed,
            Recovery recovery,
            Subscriber subscriber,
            Evictions evictions,
            FleetLimits limits,
            Time time) {
        this.number = partition.number();
        this.partition = partition;
        this.redis = redis;
        this.feed = feed;
        this.recovery = recovery;
        this.subscriber = subscriber;
        this.evictions = evictions;
        this.limits = limits;
        this.time = time;
    }

    synchronized void start() {
        running = true;
        feed.start();
        recovery.start();
    }

    synchronized void stop() {
        running = false;
        feed.stop();
    }

    /**
     * Takes the node off the roster after {@link #stop}. A node with evictions that it cannot send stays listed, so
     * that the others can find it missing.
     */
    CompletableFuture<?> leave() {
        if (!partition.isReachable()) {
            return Futures.DONE;
        }
        // A heartbeat that reached Redis after the leave would enter the node again.
        return latestOver.thenCompose(ignored -> evictions.replay(number)).thenCompose(ignored -> {
            if (partition.hasBacklog()) {
                return Futures.DONE;
            }
            return redis.commands()
                    .sendHeartbeat(recovery.leave(redis.layout(), redis.node()), Duration.ZERO)
                    .thenAccept(reply -> {});
        });
    }

    synchronized boolean isInProgress() {
        return inProgress;
    }

    boolean lastFailed() {
        return partition.missedHeartbeat();
    }

    /** Counts a heartbeat as in progress from now, so that a stop waits for it. {@link #send} must follow. */
    synchronized void reserve() {
        inProgress = true;
        latestOver = new CompletableFuture<>();
    }

    /**
     * Sends the reserved heartbeat once the node has connected. The result completes when the failure has been recorded,
     * or when the replay after the answer is over.
     */
    CompletableFuture<?> send(Round round, CompletableFuture<Void> connected) {
        CompletableFuture<Boolean> over = latestOver;
        CompletableFuture<HeartbeatReply> answer = connected.thenCompose(ignored -> exchange(round));
        answer.whenComplete((reply, failure) -> over.complete(true));
        CompletableFuture<CompletableFuture<?>> recorded =
                answer.handle((reply, failure) -> failure == null ? answered(round, reply) : failed(failure));
        return recorded.thenCompose(end -> end);
    }

    private CompletableFuture<HeartbeatReply> exchange(Round round) {
        EvictionFeed.FeedExchange following = feed.begin(round.wantsLeases);
        Recovery.RecoveryExchange recovering = recovery.begin();
        // The automatic limits and the key counts are kept in the first partition.
        boolean first = number == 0;
        List<KeyCountEstimate> counted = first ? round.counted : List.of();
        long serverTime = partition.clock().at(time.now());
        HeartbeatRequest request = new HeartbeatRequest(
                redis.node(),
                round.wantsLeases ? EvictionFeed.LEASE : Duration.ZERO,
                round.lead == this,
                recovering.request(),
                following.request(),
                first ? limits.due() : List.of(),
                counted.stream().map(keyCount -> keyCount.request(serverTime)).toList());
        return redis.commands()
                .sendHeartbeat(request.command(redis.layout(), number), patience())
                .thenApply(items -> {
                    HeartbeatReply reply = HeartbeatReply.read(request, items);
                    if (recovering.answered(reply)) {
                        redis.partitions().hurryHeartbeat();
                    }
                    following.answered(reply, recovery.allowsNearCopies());
                    if (first) {
                        limits.answered(request, reply);
                    }
                    for (int i = 0; i < counted.size(); i++) {
                        counted.get(i)
                                .counted(reply.keyCounts().get(i)
                                        * redis.layout().partitions());
                    }
                    return reply;
                });
    }

    private Duration patience() {
        if (!partition.isReachable()) {
            return WAIT_IN_OUTAGE;
        }
        return lastFailed() ? SILENCE_TO_OUTAGE.minus(redis.commands().timeout()) : Duration.ZERO;
    }

    /** Returns when the replay has ended. The next heartbeat does not wait for it, and tries again if it has failed. */
    private CompletableFuture<?> answered(Round round, HeartbeatReply reply) {
        boolean lead = round.lead == this;
        CompletableFuture<Boolean> replayed = new CompletableFuture<>();
        synchronized (this) {
            inProgress = false;
            if (!running) {
                return Futures.DONE;
            }
            // From here on new evictions go straight to Redis. If they still went into the backlog, a steady stream of
            // them could keep it from ever being empty.
            partition.heartbeatAnswered();
            if (lead) {
                subscriber.check();
            }
            if (replay != null) {
                return replay;
            }
            replay = replayed;
        }
        return Futures.attempt(() -> evictions.replay(number)).whenComplete((ignored, failure) -> {
            synchronized (this) {
                replay = null;
                if (running && failure == null && !recovery.awaitsOtherNodes()) {
                    partition.backlogReplayed();
                }
                if (lead && partition.isOnline()) {
                    redis.partitions().counted(reply.nodes());
                }
            }
            replayed.complete(true);
        });
    }

    private CompletableFuture<?> failed(Throwable failure) {
        synchronized (this) {
            inProgress = false;
            if (!running) {
                return Futures.DONE;
            }
            if (!partition.heartbeatFailed(failure)) {
                redis.partitions().hurryHeartbeat();
            } else if (!ErrorReplies.keepsConnection(failure)) {
                // This keeps the client from sending buffered commands later. It fails the commands under way and runs
                // their callbacks, so it is done on the timer, outside this monitor.
                time.after(0, () -> redis.commands().reconnect(number));
                if (!redis.partitions().isReachable()) {
                    subscriber.stop();
                }
            }
        }
        if (number == 0) {
            limits.unanswered();
        }
        return Futures.DONE;
    }
}
