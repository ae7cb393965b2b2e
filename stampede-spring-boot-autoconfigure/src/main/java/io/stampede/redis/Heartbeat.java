package io.stampede.redis;

import io.stampede.engine.Futures;
import io.stampede.engine.Time;
import io.stampede.redis.wire.Command;
import io.stampede.redis.wire.Line;
import io.stampede.redis.wire.Script;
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

    private static final long INTERVAL = Trust.LEASE.toNanos() / 4;
    /** A census costs Redis more than all the rest of a beat, so they take turns. */
    private static final int CENSUSES_PER_BEAT = 2;

    private static final int BEATS_PER_CENSUS = 4;

    /** A process that has just started is slow, and says little about Redis. */
    private static final Duration FIRST_PATIENCE = Duration.ofSeconds(3);

    private static final int FIRST_TIMEOUTS = 8;

    private final Link link;
    private final Line line;
    private final Layout layout;
    private final List<Trust> trusts;
    private final Listener listener;
    private final Evictions evictions;
    private final Time time;
    private final List<Census> censuses = new CopyOnWriteArrayList<>();
    private CompletableFuture<Boolean> firstBeat = new CompletableFuture<>();
    private boolean running;
    private boolean beating;
    private boolean leased;
    private long nextBeat;
    private long beats;

    Heartbeat(Fleet fleet, Listener listener, Evictions evictions, Time time) {
        this.link = fleet.link();
        this.line = link.line();
        this.layout = fleet.layout();
        this.trusts = fleet.trusts();
        this.listener = listener;
        this.evictions = evictions;
        this.time = time;
    }

    void add(Census census) {
        censuses.add(census);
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
        trusts.forEach(Trust::end);
        List<CompletableFuture<?>> left = new ArrayList<>();
        for (int partition = 0; partition < trusts.size() && link.isOnline(); partition++) {
            left.add(line.send(command(partition, -1), 1));
        }
        return Futures.all(left);
    }

    void tick() {
        boolean first;
        boolean leases = evictions.keepsCopies() && listener.isListening();
        List<Census> counted;
        synchronized (this) {
            boolean urgent = link.isReachable() && ((leases && !leased) || link.hasStumbled() || listener.wantsPing());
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
        int timeouts = link.isReachable() ? 1 : FIRST_TIMEOUTS;
        Futures.attempt(() -> connected(first))
                .thenCompose(ignored -> beat(timeouts, leases, counted))
                .thenCompose(nodes -> {
                    reached();
                    return evictions.replay().thenApply(ignored -> nodes);
                })
                .whenComplete((nodes, failure) -> ended(nodes == null ? 0 : nodes, failure));
    }

    private List<Census> censusesOf(long beat) {
        int size = censuses.size();
        int rounds = Math.max(BEATS_PER_CENSUS, (size + CENSUSES_PER_BEAT - 1) / CENSUSES_PER_BEAT);
        return IntStream.range(0, size)
                .filter(index -> index % rounds == beat % rounds)
                .mapToObj(censuses::get)
                .toList();
    }

    private CompletableFuture<Void> connected(boolean first) {
        if (line.isConnected()) {
            return Futures.DONE;
        }
        long patience = first ? FIRST_PATIENCE.toNanos() : INTERVAL;
        return time.within(patience, line.connect().thenApply(opened -> true), false)
                .thenAccept(opened -> {
                    if (!opened) {
                        throw new IllegalStateException("No answer to a new connection");
                    }
                });
    }

    /** Answers the number of nodes. */
    private CompletableFuture<Integer> beat(int timeouts, boolean leases, List<Census> counted) {
        List<CompletableFuture<?>> replies = new ArrayList<>();
        AtomicInteger nodes = new AtomicInteger();
        for (int partition = 0; partition < trusts.size(); partition++) {
            boolean first = partition == 0;
            Trust trust = trusts.get(partition);
            long heard = trust.heard();
            Command command = command(partition, leases ? Trust.LEASE.toNanos() / 1000 : 0);
            if (first) {
                counted.forEach(census -> command.with(census.name(), census.spanMicros()));
            }
            replies.add(line.send(command, timeouts).thenAccept(reply -> {
                String epoch = reply.text();
                long evicted = reply.number();
                if (leases) {
                    offer(() -> trust.offer(epoch, evicted, reply.sent(), heard));
                }
                if (first) {
                    nodes.set((int) reply.number());
                    counted.forEach(census -> census.counted(reply.number() * trusts.size()));
                }
            }));
        }
        return Futures.all(replies).thenApply(ignored -> nodes.get());
    }

    /** From here on evictions go straight to Redis, or a stream of them could keep the replay from ever ending. */
    private synchronized void reached() {
        if (running) {
            link.reached();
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
                .with(link.node(), Link.token(), leaseMicros, partition == 0);
    }

    private synchronized void ended(int nodes, @Nullable Throwable failure) {
        beating = false;
        if (!running) {
            return;
        }
        if (failure == null) {
            evictions.ifAllConfirmed(() -> link.beatSucceeded(nodes));
            listener.check();
        } else if (link.beatFailed(failure) && line.isConnected()) {
            time.after(0, line::disconnect);
            listener.stop();
        }
        firstBeat.complete(true);
    }
}
