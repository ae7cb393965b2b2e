package io.stampede.redis.eviction;

import io.stampede.core.concurrent.Futures;
import io.stampede.core.concurrent.Time;
import io.stampede.redis.protocol.HeartbeatReply;
import io.stampede.redis.protocol.HeartbeatRequest.FeedPart;
import io.stampede.redis.protocol.InvalidationMessage;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Follows the numbered evictions of one partition, and so decides whether this node may serve from its own memory. Near
 * copies and {@code LOCAL} caches both depend on it.
 *
 * <p>Each heartbeat enters the node in the partition's roster for one {@link #LEASE}. An eviction waits until every
 * node in the roster has acknowledged it, or that node's lease has run out. So a value is safe to serve during the
 * lease, provided that the node has also applied all earlier evictions. The heartbeat's reply says how many there have
 * been, and the feed is then in one of three states:
 *
 * <ul>
 *   <li><em>Current:</em> it has applied them all, and the new lease counts.
 *   <li><em>Waiting:</em> some messages may be on their way. They get until the next heartbeat, and the old lease stands.
 *   <li><em>Behind:</em> it has waited already, its lease had lapsed, or it gets no messages. The heartbeat then brings
 *       the missed evictions from Redis's log. If the log lacks one, or Redis has lost writes, the feed drops the
 *       partition's near copies and empties the {@code LOCAL} caches that the roster names. It is then current again.
 * </ul>
 *
 * <p>The monitor covers every change of the position and the lease. The monitor of {@link LocalLeases}, and then that
 * of a local backend, are taken inside it. Reading takes no lock, and waiting callers are released with no lock held.
 */
public final class EvictionFeed {

    public static final Duration LEASE = Duration.ofSeconds(1);

    /** A little less than the lease, because this node's clock may run slower than that of a node that waits for it. */
    static final long SERVABLE_FOR = LEASE.minusMillis(20).toNanos();

    private static final String GROUP = "partition:";

    /** A place in the evictions. The epoch names one life of the roster, and a new one counts from zero. */
    public record Position(String epoch, long number) {

        /** For a reply that does not say how many evictions there have been. No feed ever reaches it. */
        public static final Position UNKNOWN = new Position("", Long.MAX_VALUE);
    }

    /** The caches in this process, as far as a feed changes them itself. */
    public interface Follower {

        /** Applies an eviction that the log has brought. */
        void catchUp(InvalidationMessage message);

        /** Removes a group of near copies, although nothing is known to have evicted it. */
        void dropCopies(String group);
    }

    /** The leases that a heartbeat was granted. They count once the eviction with this number has been applied. */
    private record GrantedLeases(long number, LocalLeases.Coverage coverage, boolean servesCopies) {}

    private final int partition;
    private final String group;
    private final long copiesServableFor;
    private final Follower follower;
    private final LocalLeases localLeases;
    private final BooleanSupplier isListening;
    private final Runnable hurryHeartbeat;
    private final Time time;
    private final Set<Runnable> waiting = ConcurrentHashMap.newKeySet();
    private final Map<Object, CompletableFuture<?>> ownUnapplied = new ConcurrentHashMap<>();

    private volatile Position applied = new Position("", 0);

    /** Every eviction that Redis had carried out before this time has been applied. */
    private volatile long currentAt = Long.MIN_VALUE;

    /** When the feed last passed over evictions whose keys it did not know. */
    private volatile long missedUntil = Long.MIN_VALUE;

    private volatile long copiesUntil = Long.MIN_VALUE;
    private @Nullable GrantedLeases pending;
    private boolean running;

    /**
     * Makes a feed that is stopped.
     *
     * @param outageTtl if it is shorter than the lease, near copies are served for only that long, since an outage may
     *     have begun just after the heartbeat. They are served for half of the lease at least, which spans two heartbeats.
     * @param isListening whether this node receives messages
     */
    public EvictionFeed(
            int partition,
            Duration outageTtl,
            Follower follower,
            LocalLeases localLeases,
            BooleanSupplier isListening,
            Runnable hurryHeartbeat,
            Time time) {
        this.partition = partition;
        group = GROUP + partition;
        copiesServableFor = Math.min(SERVABLE_FOR, Math.max(outageTtl.toNanos(), LEASE.toNanos() / 2));
        this.follower = follower;
        this.localLeases = localLeases;
        this.isListening = isListening;
        this.hurryHeartbeat = hurryHeartbeat;
        this.time = time;
    }

    public synchronized void start() {
        running = true;
    }

    /** Ends the lease, because no eviction will wait for this node any more. A late reply renews nothing. */
    public synchronized void stop() {
        running = false;
        pending = null;
        copiesUntil = Long.MIN_VALUE;
    }

    /** The group that all near copies from this partition are in, so that they can be dropped together. */
    public String group() {
        return group;
    }

    public static boolean isGroupOfAFeed(String group) {
        return group.startsWith(GROUP);
    }

    /** Every hit on a near copy calls this. While it is false the copies are kept, but not served. */
    public boolean servesCopies(long now) {
        return now < copiesUntil;
    }

    /** For how much longer callers should wait for a lapsed lease, in case Redis has only stalled. */
    public long renewalExpectedFor(long now) {
        long end = copiesUntil;
        return now < end || end == Long.MIN_VALUE ? 0 : Math.max(0, end + LEASE.toNanos() - now);
    }

    /** Completes when near copies are served again, or after so many nanoseconds. It never fails. */
    public CompletableFuture<?> whenServingCopies(long nanos) {
        return when(() -> servesCopies(time.now()), nanos);
    }

    /** Whether anything here could be served before an eviction has reached it, or is about to hear of evictions. */
    public boolean hasFollowers() {
        return isListening.getAsBoolean() || localLeases.hasCaches() || servesCopies(time.now());
    }

    /** Whether the evictions that Redis had carried out by {@code at}, which led to this position, have been applied. */
    public boolean hasHeard(Position position, long at) {
        return hasReached(position) || currentAt >= at;
    }

    /** Completes when {@link #hasHeard} holds, or after one lease, which is as long as the node could serve without. */
    public CompletableFuture<?> whenHeard(Position position, long at) {
        if (hasHeard(position, at)) {
            return Futures.DONE;
        }
        if (!isListening.getAsBoolean() || !position.epoch.equals(applied.epoch)) {
            hurryHeartbeat.run();
        }
        return when(() -> hasHeard(position, at), LEASE.toNanos());
    }

    /** Notes an eviction that this node is about to send. The future completes once it has been applied here. */
    void sendsOwn(CompletableFuture<?> appliedHere) {
        Object eviction = new Object();
        ownUnapplied.put(eviction, appliedHere);
        appliedHere.thenRun(() -> ownUnapplied.remove(eviction));
    }

    /** Its message counts an eviction of this node's own as heard, though only its reply applies it. This waits for that. */
    public CompletableFuture<?> whenOwnApplied() {
        return Futures.all(List.copyOf(ownUnapplied.values()));
    }

    /** Whether this node may not know the keys of an eviction at this time, as when it started afterwards. */
    public boolean mayHaveMissed(Position position, long evictedAt) {
        return !hasReached(position) || missedUntil >= evictedAt;
    }

    private boolean hasReached(Position position) {
        Position reached = applied;
        return reached.epoch.equals(position.epoch) && reached.number >= position.number;
    }

    private CompletableFuture<?> when(BooleanSupplier condition, long nanos) {
        CompletableFuture<Boolean> met = time.within(nanos, new CompletableFuture<>(), false);
        Runnable check = () -> {
            if (condition.getAsBoolean()) {
                met.complete(true);
            }
        };
        waiting.add(check);
        met.thenRun(() -> waiting.remove(check));
        check.run();
        return met;
    }

    /** Records that an eviction has been applied. After a gap it counts only once the log has filled that. */
    void applied(String epoch, long number) {
        synchronized (this) {
            if (epoch.equals(applied.epoch) && number == applied.number + 1) {
                applied = new Position(epoch, number);
            }
        }
        renewIfCurrent();
    }

    private void renewIfCurrent() {
        GrantedLeases renewal = takeRenewal();
        if (renewal != null) {
            localLeases.renew(partition, renewal.coverage);
        }
        waiting.forEach(Runnable::run);
    }

    private synchronized @Nullable GrantedLeases takeRenewal() {
        GrantedLeases renewal = pending;
        if (renewal == null || applied.number < renewal.number) {
            return null;
        }
        pending = null;
        currentAt = renewal.coverage.since();
        if (renewal.servesCopies) {
            copiesUntil = currentAt + copiesServableFor;
        }
        return renewal;
    }

    /**
     * Begins one heartbeat's exchange. Only one may be in progress at a time.
     *
     * @param acknowledges whether the heartbeat takes the lease that every eviction waits for. A node with no
     *     subscription cannot acknowledge, so it takes a lease only on the subjects of its {@code LOCAL} caches.
     */
    public synchronized FeedExchange begin(boolean acknowledges) {
        boolean mayWait = isListening.getAsBoolean() && pending == null && time.now() < currentAt + SERVABLE_FOR;
        return new FeedExchange(applied, mayWait, acknowledges);
    }

    /** What one heartbeat asks, and what the feed does with the answer. */
    public final class FeedExchange {

        private final Position asked;
        private final boolean mayWait;
        private final boolean acknowledges;
        private final Set<String> subjects;

        private FeedExchange(Position asked, boolean mayWait, boolean acknowledges) {
            this.asked = asked;
            this.mayWait = mayWait;
            this.acknowledges = acknowledges;
            subjects = acknowledges ? Set.of() : localLeases.subjects();
        }

        public FeedPart request() {
            return new FeedPart(asked.epoch, asked.number, !mayWait, LEASE, String.join("\n", subjects));
        }

        /**
         * Takes up the answer. A server that is in doubt may not know of an eviction which this node has missed, so no
         * lease from it counts.
         */
        public void answered(HeartbeatReply reply, boolean allowsCopies) {
            for (InvalidationMessage message : InvalidationMessage.parseAll(reply.missedMessages())) {
                if (!hasReached(new Position(message.epoch(), message.number()))) {
                    follower.catchUp(message);
                    applied(message.epoch(), message.number());
                }
            }
            // Each line has the number of a subject's latest eviction, and the subject.
            Map<String, Long> latest = reply.evictedSubjects()
                    .lines()
                    .map(line -> line.split(" ", 2))
                    .collect(Collectors.toMap(words -> words[1], words -> Long.valueOf(words[0]), Math::max));
            localLeases.learn(latest.keySet());
            boolean lost = !reply.epoch().equals(asked.epoch) || reply.evictions() < asked.number;
            synchronized (EvictionFeed.this) {
                if (lost || (applied.number < reply.evictions() && !mayWait)) {
                    skipTo(new Position(reply.epoch(), reply.evictions()), latest, lost);
                }
                LocalLeases.Coverage coverage = new LocalLeases.Coverage(reply.sent(), acknowledges, subjects);
                pending = running && reply.unverifiedSince() == 0
                        ? new GrantedLeases(reply.evictions(), coverage, acknowledges && allowsCopies)
                        : null;
            }
            renewIfCurrent();
        }
    }

    /** Removes whatever the evictions up to this position may have been for, and only then counts them as applied. */
    private void skipTo(Position newest, Map<String, Long> latest, boolean lost) {
        follower.dropCopies(group);
        if (lost) {
            localLeases.emptyAfterLoss(latest.keySet());
        } else {
            latest.forEach((subject, number) -> {
                if (number > applied.number) {
                    localLeases.evictAll(subject);
                }
            });
        }
        missedUntil = time.now();
        applied = newest;
    }
}
