package io.stampede.redis.invalidation;

import io.stampede.concurrent.Futures;
import io.stampede.concurrent.Time;
import io.stampede.local.LocalBackend;
import io.stampede.policy.Policy;
import io.stampede.redis.client.Command;
import io.stampede.redis.client.KeyLayout;
import io.stampede.redis.client.RedisAvailability;
import io.stampede.redis.client.Subscriber;
import io.stampede.redis.store.Leases;
import io.stampede.redis.store.RedisStore;
import io.stampede.redis.store.StoreContext;
import io.stampede.store.Change;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeoutException;
import java.util.function.UnaryOperator;

/** Takes this node's evictions to Redis and to every near copy, and applies those that other nodes announce. */
public final class Evictions {

    private static final int REPLAYED_AT_ONCE = 500;

    /** Giving up on an eviction costs more than giving up on a read. */
    private static final double TIMEOUTS = 1.5;

    private final RedisAvailability availability;
    private final KeyLayout layout;
    private final LocalBackend copies;
    private final List<NearCacheLease> nearCacheLeases;
    private final Leases leases;
    private final Time time;
    private final Subscriber subscriber;
    private final Set<String> caches = ConcurrentHashMap.newKeySet();
    private final Set<String> paced = ConcurrentHashMap.newKeySet();
    private final EvictionBacklog backlog = new EvictionBacklog(caches);
    private final Map<String, PendingAcks> awaited = new ConcurrentHashMap<>();
    private volatile boolean keepsCopies;

    public Evictions(StoreContext context, LocalBackend copies, Subscriber subscriber, Time time) {
        this.availability = context.availability();
        this.layout = context.layout();
        this.nearCacheLeases = context.nearCacheLeases();
        this.leases = context.leases();
        this.copies = copies;
        this.time = time;
        this.subscriber = subscriber;
    }

    public void add(String cache, Policy policy) {
        caches.add(cache);
        if (!policy.leaseMinInterval().isZero()) {
            paced.add(cache);
        }
        if (policy.nearCache()) {
            keepsCopies = true;
        }
    }

    /** Until it does, this node asks for no lease, and no eviction waits for its confirmation. */
    public boolean keepsCopies() {
        return keepsCopies;
    }

    public CompletableFuture<?> apply(List<Change> changes) {
        CompletableFuture<Void> sent = availability.isReachable()
                ? send(changes, confirmed -> confirmed).exceptionallyCompose(failure -> sendAgain(changes, failure))
                : CompletableFuture.failedFuture(new IllegalStateException("Redis is out"));
        return sent.handle((ignored, failure) -> {
            if (failure != null) {
                remember(changes, failure);
                for (Change change : changes) {
                    applyHere(change);
                    if (change instanceof Change.Put put) {
                        ((RedisStore) put.store()).putOffline(put);
                    }
                }
            }
            return true;
        });
    }

    /** One dead connection in a pool is no reason to leave other nodes with an old value. */
    private CompletableFuture<Void> sendAgain(List<Change> changes, Throwable failure) {
        return Futures.unwrap(failure) instanceof TimeoutException
                ? CompletableFuture.failedFuture(failure)
                : send(changes.stream().map(Change::removal).toList(), confirmed -> confirmed);
    }

    /** The node stays offline until these are replayed, so that it does not read back what it has evicted. */
    private synchronized void remember(List<Change> changes, Throwable failure) {
        changes.forEach(backlog::add);
        availability.goOffline(failure);
    }

    public synchronized void ifAllConfirmed(Runnable action) {
        if (backlog.size() == 0) {
            action.run();
        }
    }

    public int backlog() {
        return backlog.size();
    }

    /** Sends the unconfirmed evictions a batch at a time, then waits until no near copy of them is left. */
    public CompletableFuture<Void> replay() {
        Map<Change, Long> due = backlog.all();
        List<Change> changes = List.copyOf(due.keySet());
        Queue<CompletableFuture<Void>> struckOff = new ConcurrentLinkedQueue<>();
        CompletableFuture<Void> sent = Futures.DONE;
        for (int from = 0; from < changes.size(); from += REPLAYED_AT_ONCE) {
            List<Change> batch = changes.subList(from, Math.min(changes.size(), from + REPLAYED_AT_ONCE));
            Queue<CompletableFuture<Void>> waits = new ConcurrentLinkedQueue<>();
            // Each batch is struck off by itself, so that a later failure does not have it sent again.
            sent = sent.thenCompose(ignored -> send(batch, confirmed -> {
                        waits.add(confirmed);
                        return Futures.DONE;
                    }))
                    .thenRun(() -> struckOff.add(Futures.all(List.copyOf(waits))
                            .thenRun(() -> batch.forEach(change -> backlog.confirm(change, due.get(change))))));
        }
        return sent.thenCompose(ignored -> Futures.all(List.copyOf(struckOff)));
    }

    /** @param wait given a partition's confirmations once Redis has replied, answers what the sender is to wait for */
    private CompletableFuture<Void> send(List<Change> changes, UnaryOperator<CompletableFuture<Void>> wait) {
        List<CompletableFuture<?>> done = new ArrayList<>();
        for (EvictionBatch batch : EvictionBatch.of(changes, layout)) {
            String id = RedisAvailability.token();
            PendingAcks confirmations = new PendingAcks();
            awaited.put(id, confirmations);
            Command command = batch.command(availability.node(), id, paced);
            done.add(availability
                    .commands()
                    .send(command, TIMEOUTS)
                    .exceptionallyCompose(failure -> {
                        awaited.remove(id);
                        // A put may still be on its way. Landing after it has returned, it could undo a later eviction.
                        return failAt(batch.puts() ? command.lapsesAt() : Long.MIN_VALUE, failure);
                    })
                    .thenCompose(reply -> {
                        batch.changes().forEach(this::applyHere);
                        return wait.apply(confirmations.await(reply).thenRun(() -> awaited.remove(id)));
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

    private void applyHere(Change change) {
        copies.apply(change instanceof Change.Put put ? put.removal() : change);
        if (leases.hasWaiters()) {
            if (change instanceof Change.EvictGroup) {
                leases.pollSoon();
            } else {
                leases.wake(layout.locations(change).get(0).key());
            }
        }
    }

    /** This node applies its own evictions when Redis replies, so their announcements only need counting. */
    public void hear(InvalidationMessage message) {
        if (!message.sender().equals(availability.node())) {
            message.removals().forEach(this::applyHere);
            if (keepsCopies) {
                subscriber.answer(layout.inbox(message.sender()), "A " + message.id() + " " + availability.node());
            }
        }
        nearCacheLeases.get(message.partition()).hear(message.epoch(), message.number());
    }

    /** Ends the waits whose leases have run out. A timer for each would cost every eviction more than this. */
    public void tick() {
        awaited.values().forEach(confirmations -> confirmations.check(time.now()));
    }

    /** There will be no more ticks. */
    public void stopWaiting() {
        time.after(NearCacheLease.LEASE.toNanos(), this::tick);
    }

    public void hearConfirmation(String id, String node) {
        PendingAcks confirmations = awaited.get(id);
        if (confirmations != null) {
            confirmations.confirm(node, time.now());
        }
    }
}
