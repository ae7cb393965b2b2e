package io.stampede.redis.eviction;

import io.stampede.core.concurrent.Futures;
import io.stampede.core.concurrent.Time;
import io.stampede.core.policy.Policy;
import io.stampede.core.store.Change;
import io.stampede.redis.client.CommandExecutor;
import io.stampede.redis.client.Gathering;
import io.stampede.redis.client.RedisContext;
import io.stampede.redis.client.Subscriber;
import io.stampede.redis.partition.EvictionBacklog;
import io.stampede.redis.partition.Partitions;
import io.stampede.redis.partition.RecentEvictions;
import io.stampede.redis.protocol.Command;
import io.stampede.redis.protocol.InvalidationMessage;
import io.stampede.redis.protocol.KeyLayout;
import io.stampede.redis.protocol.Tokens;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/**
 * Sends this node's evictions and puts to Redis, waits until other nodes have acknowledged them, and acknowledges
 * theirs. What cannot be sent goes into a backlog, which the heartbeat replays.
 * The class has no lock.
 */
public final class Evictions {

    private static final Log log = LogFactory.getLog(Evictions.class);

    private static final int REPLAYED_AT_ONCE = 500;

    /**
     * An eviction waits longer than a read, because giving up leaves other nodes with the old value until the replay.
     */
    private static final double TIMEOUTS = 1.5;

    /** The log keeps messages of up to 2,000 bytes, and a node that misses a longer one loses all its near copies. */
    private static final int MOST_SHARED_BYTES = 1850;

    private final Supplier<String> node;
    private final CommandExecutor commands;
    private final Partitions partitions;
    private final KeyLayout layout;
    private final List<EvictionFeed> feeds;
    private final EvictionApplier applier;
    private final Time time;
    private final Subscriber subscriber;
    private final Set<String> withMinInterval = ConcurrentHashMap.newKeySet();

    private final Map<String, PendingAcks> pendingAcks = new ConcurrentHashMap<>();
    private final List<Gathering<EvictionBatch, EvictionBatch>> gatherings;
    private volatile boolean keepsCopies;
    private volatile Supplier<CompletableFuture<?>> pendingWork = () -> Futures.DONE;

    /** @param feeds one for each partition */
    public Evictions(
            RedisContext redis, List<EvictionFeed> feeds, EvictionApplier applier, Subscriber subscriber, Time time) {
        this.node = redis.name();
        this.commands = redis.commands();
        this.partitions = redis.partitions();
        this.layout = redis.layout();
        this.feeds = feeds;
        this.applier = applier;
        this.time = time;
        this.subscriber = subscriber;
        gatherings = commands.gathering(
                (partition, evictions) -> deliverTogether(evictions), EvictionBatch::messageBytes, MOST_SHARED_BYTES);
    }

    public void add(String cache, Policy policy) {
        if (!policy.leaseMinInterval().isZero()) {
            withMinInterval.add(cache);
        }
        if (policy.nearCache()) {
            keepsCopies = true;
        }
    }

    /** See {@code Backend.confirmEvictionsAfter}. */
    public void confirmAfter(Supplier<CompletableFuture<?>> pending) {
        pendingWork = pending;
    }

    public void addLocal() {
        keepsCopies = true;
    }

    /**
     * Whether any cache here serves values from this process. If none does, the node asks for no near-cache lease, and
     * no eviction waits for it.
     */
    public boolean keepsCopies() {
        return keepsCopies;
    }

    /** Never fails. If Redis cannot be reached, the changes hold on this node and are replayed later. */
    public CompletableFuture<?> apply(List<Change> changes) {
        List<EvictionBatch> batches = new ArrayList<>(1);
        for (EvictionBatch batch : EvictionBatch.of(changes, layout)) {
            if (partitions.of(batch.partition()).isReachable()) {
                batches.add(batch);
            } else {
                applyOffline(batch, new IllegalStateException("Redis is out"));
            }
        }
        // The evictions of several callers may share a command, a message and its confirmations.
        // A put must see the stamps of all evictions before it, which a script writes only at its end.
        if (batches.size() == 1 && !batches.get(0).hasPuts()) {
            return gatherings.get(batches.get(0).partition()).send(batches);
        }
        List<CompletableFuture<?>> confirmed = new ArrayList<>();
        batches.forEach(batch -> confirmed.add(deliver(batch)));
        return Futures.all(confirmed);
    }

    private CompletableFuture<List<EvictionBatch>> deliverTogether(List<EvictionBatch> batches) {
        return deliver(EvictionBatch.joined(batches)).thenApply(ignored -> batches);
    }

    /** Completes when a batch holds on this node, and the other nodes have confirmed it. */
    private CompletableFuture<Void> deliver(EvictionBatch batch) {
        CompletableFuture<Boolean> here = new CompletableFuture<>();
        feeds.get(batch.partition()).sendsOwn(here);
        return send(List.of(batch), acknowledged -> {
                    here.complete(true);
                    return acknowledged;
                })
                .exceptionallyCompose(failure -> sendAgain(batch.partition(), batch.changes(), failure))
                .exceptionally(failure -> {
                    applyOffline(batch, failure);
                    return null;
                })
                .whenComplete((ignored, failure) -> here.complete(true));
    }

    private void applyOffline(EvictionBatch batch, Throwable failure) {
        partitions.of(batch.partition()).addToBacklog(batch.changes(), failure);
        for (Change change : batch.changes()) {
            applier.applyOwn(List.of(change instanceof Change.Put ? change.removal() : change));
            if (change instanceof Change.Put put) {
                PutTarget.of(put).putOffline(put);
            }
        }
    }

    /**
     * Tries once more after a quick failure, which may be due to one dead connection in a pool. Only removals are
     * repeated, because the first attempt may have run, and a repeated put could undo a later eviction.
     */
    private CompletableFuture<Void> sendAgain(int partition, List<Change> changes, Throwable failure) {
        return Futures.unwrap(failure) instanceof TimeoutException
                ? CompletableFuture.failedFuture(failure)
                : send(batches(partition, changes.stream().map(Change::removal).toList()), UnaryOperator.identity());
    }

    /** Applies removals that make up for a fault to all caches here, and has the next replay send them. */
    void evictAfterFault(int partition, List<Change> removals, String fault) {
        partitions.of(partition).addToBacklog(removals, new IllegalStateException(fault));
        applier.applyToAll(removals);
    }

    void repeat(int partition, List<Change> lost) {
        if (!lost.isEmpty()) {
            log.info("Redis has lost writes, as in a failover. This node repeats " + lost.size()
                    + " evictions, and caches alone until they are confirmed.");
            evictAfterFault(partition, lost, "A failover has lost evictions");
        }
    }

    /** Sends a partition's backlog in batches, then waits until no node can serve a near copy of what it evicted. */
    public CompletableFuture<Void> replay(int partition) {
        EvictionBacklog backlog = partitions.of(partition).backlog();
        Map<Change, Long> due = backlog.toReplay();
        List<Change> changes = List.copyOf(due.keySet());
        Queue<CompletableFuture<Void>> confirmed = new ConcurrentLinkedQueue<>();
        CompletableFuture<Void> sent = Futures.DONE;
        for (int from = 0; from < changes.size(); from += REPLAYED_AT_ONCE) {
            List<Change> batch = changes.subList(from, Math.min(changes.size(), from + REPLAYED_AT_ONCE));
            Queue<CompletableFuture<Void>> waits = new ConcurrentLinkedQueue<>();
            // The next batch does not wait for this one's acknowledgements. Each batch leaves the backlog by itself, so
            // that the failure of a later one does not have it sent again.
            sent = sent.thenCompose(ignored -> send(batches(partition, batch), acknowledged -> {
                        waits.add(acknowledged);
                        return Futures.DONE;
                    }))
                    .thenRun(() -> confirmed.add(Futures.all(List.copyOf(waits))
                            .thenRun(() -> batch.forEach(change -> backlog.confirm(change, due.get(change))))));
        }
        return sent.thenCompose(ignored -> Futures.all(List.copyOf(confirmed)));
    }

    /** A group is in every partition, so its eviction has batches for the others too. */
    private List<EvictionBatch> batches(int partition, List<Change> changes) {
        return EvictionBatch.of(changes, layout).stream()
                .filter(batch -> batch.partition() == partition)
                .toList();
    }

    /**
     * Sends one command for each batch, and applies its changes here when Redis replies.
     *
     * @param wait is given the future of a command's acknowledgements, and returns what the result is to wait for
     */
    private CompletableFuture<Void> send(List<EvictionBatch> batches, UnaryOperator<CompletableFuture<Void>> wait) {
        List<CompletableFuture<?>> done = new ArrayList<>();
        for (EvictionBatch batch : batches) {
            String id = Tokens.random();
            RecentEvictions own = partitions.of(batch.partition()).recent();
            PendingAcks acks = new PendingAcks();
            pendingAcks.put(id, acks);
            Command command = batch.command(layout, node.get(), id, own.confirmed(), withMinInterval);
            done.add(commands.send(command, TIMEOUTS)
                    .exceptionallyCompose(failure -> {
                        pendingAcks.remove(id);
                        // A put may still be on its way to Redis. If it ran after its caller had returned, it could
                        // undo a later eviction, so the failure is held back until its deadline.
                        return failAt(batch.hasPuts() ? command.lapsesAt() : Long.MIN_VALUE, failure);
                    })
                    .thenCompose(reply -> {
                        applier.applyOwn(batch.changes().stream()
                                .map(change -> change instanceof Change.Put put
                                        ? PutTarget.of(put).inProcess(put, reply.sent())
                                        : change)
                                .toList());
                        String epoch = reply.text();
                        repeat(batch.partition(), own.lostBetween(epoch, reply.number(), reply.serverTime()));
                        own.add(epoch, reply.serverTime(), batch.changes());
                        // With no subscription, the node would otherwise take its own eviction for one that it missed.
                        feeds.get(batch.partition()).applied(epoch, Long.parseLong(reply.text()));
                        return wait.apply(acks.await(reply).thenRun(() -> pendingAcks.remove(id)));
                    }));
        }
        return Futures.all(done);
    }

    private <T> CompletableFuture<T> failAt(long instant, Throwable failure) {
        long now = time.now();
        if (instant <= now) {
            return CompletableFuture.failedFuture(failure);
        }
        CompletableFuture<T> later = new CompletableFuture<>();
        time.after(instant - now, () -> later.completeExceptionally(failure));
        return later;
    }

    /**
     * Applies and acknowledges another node's eviction. This node's own are applied without a message, so theirs
     * are only counted.
     */
    public void onMessage(InvalidationMessage message) {
        if (!message.sender().equals(node.get())) {
            applier.apply(message);
            if (keepsCopies) {
                String confirmation = "A " + message.id() + " " + node.get();
                pendingWork.get().thenRun(() -> subscriber.reply(layout.inbox(message.sender()), confirmation));
            }
        }
        feeds.get(message.partition()).applied(message.epoch(), message.number());
    }

    /**
     * Ends the waits for nodes whose leases have run out. A timer for each eviction would cost more than this check.
     */
    public void tick() {
        pendingAcks.values().forEach(acks -> acks.check(time.now()));
    }

    /** Called when the ticks stop. One last check, after every lease has run out, ends the waits that are left. */
    public void stopWaiting() {
        time.after(EvictionFeed.LEASE.toNanos(), this::tick);
    }

    public void onAck(String id, String sender) {
        PendingAcks acks = pendingAcks.get(id);
        if (acks != null) {
            acks.acknowledge(sender, time.now());
        }
    }
}
