package io.stampede.redis.eviction;

import io.stampede.core.concurrent.Time;
import io.stampede.core.store.Change;
import io.stampede.redis.partition.Partition;
import io.stampede.redis.partition.RecentEvictions;
import io.stampede.redis.partition.RecentEvictions.Confirmed;
import io.stampede.redis.protocol.Command;
import io.stampede.redis.protocol.HeartbeatReply;
import io.stampede.redis.protocol.HeartbeatRequest;
import io.stampede.redis.protocol.HeartbeatRequest.RecoveryPart;
import io.stampede.redis.protocol.KeyLayout;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/**
 * The part of one partition's heartbeats that makes up for evictions which a fault has hidden. It is the node's side of
 * recovery.lua, and covers three cases:
 *
 * <ul>
 *   <li>Redis has lost writes in a failover. The node repeats its {@link RecentEvictions}. A new primary is <em>in
 *       doubt</em>, and serves no entry, until all nodes have done so.
 *   <li>Another node is missing from the {@link RollCall} after an outage. This one clears the {@link EvictedCaches}.
 *   <li>Another node has fallen silent while Redis was up. This one notes the time for {@link OutageTtl}. Clearing
 *       would not do here, because every crash would then empty the caches.
 * </ul>
 *
 * <p>A partition's heartbeats run one at a time, so the class has no lock.
 */
public final class Recovery {

    /** A {@link Review} is due this often. */
    private static final long BETWEEN_REVIEWS = Duration.ofSeconds(5).toNanos();

    private static final long WHILE_A_NODE_IS_SILENT = Duration.ofSeconds(1).toNanos();

    /** Calls wait for a server that is in doubt as for one that stalls. After this long the node does without it. */
    private static final long DOUBT_TO_OFFLINE = EvictionFeed.LEASE.toNanos();

    /** Warns of absent nodes once, although the recovery of every partition finds them. */
    public static final class AbsenceLog {

        private static final Log log = LogFactory.getLog(Recovery.class);

        private final AtomicReference<Set<String>> lastLogged = new AtomicReference<>(Set.of());

        private void report(RollCall.Absent absent) {
            Set<String> nodes = Set.copyOf(absent.nodes());
            if (lastLogged.getAndSet(nodes).containsAll(nodes)) {
                return;
            }
            log.warn(
                    absent.inOutage()
                            ? "Evictions may be lost, because the nodes " + nodes + " are missing after an outage, a"
                                    + " failover or a time when no node was running. The caches that something evicts"
                                    + " are being cleared."
                            : "The nodes " + nodes + " have been silent for 15 s without leaving the fleet, so their"
                                    + " last evictions may be lost. For some minutes, the caches that something evicts"
                                    + " load their values again more often, with spare permits.");
        }
    }

    private final EvictedCaches evictedCaches;
    private final Partition partition;
    private final Evictions evictions;
    private final AbsenceLog absences;
    private final OutageTtl outageTtl;
    private final Time time;
    private final RecentEvictions recent;
    private final RollCall rollCall = new RollCall();

    /** The absent nodes, which stay in the roster until what they may have evicted has been cleared. */
    private List<String> toForget = List.of();

    /** It follows the roll call and the server's doubt, but turns false only once the backlog has what the roll call found. */
    private volatile boolean awaitsOtherNodes;

    /** Since when the server has been in doubt, on its own clock. It is 0 if it is not. */
    private long unverifiedSince;

    private long doubtNoticedAt;
    private long nextReview = Long.MIN_VALUE;
    private int reviewedVersion;
    private long lastAnswered;

    /** When the last heartbeat was sent whose answer left no node's evictions in doubt. */
    private long lastSure = Long.MIN_VALUE;

    public Recovery(
            EvictedCaches evictedCaches,
            Partition partition,
            Evictions evictions,
            AbsenceLog absences,
            OutageTtl outageTtl,
            Time time) {
        this.evictedCaches = evictedCaches;
        this.partition = partition;
        this.evictions = evictions;
        this.absences = absences;
        recent = partition.recent();
        this.outageTtl = outageTtl;
        this.time = time;
    }

    /** Is called whenever the node joins the fleet. */
    public void start() {
        recent.start();
    }

    /** Whether Redis may still hold values that another node evicted in an outage, or before a failover. */
    public boolean awaitsOtherNodes() {
        return awaitsOtherNodes;
    }

    /** A server in doubt cannot tell which evictions this node has missed, so no lease from it may be used. */
    public boolean isInDoubt() {
        return unverifiedSince != 0;
    }

    /** While other nodes are awaited, near copies are served only if that keeps them within {@code outage-ttl}. */
    public boolean allowsNearCopies() {
        return !isInDoubt()
                && (!rollCall.isOpen() || time.now() + EvictionFeed.LEASE.toNanos() - outageTtl.nanos() < lastSure);
    }

    /** The heartbeat with which a node leaves the roster. */
    public Command leave(KeyLayout layout, String node) {
        Confirmed confirmed = recent.confirmed();
        return HeartbeatRequest.leave(layout, partition.number(), node, confirmed.epoch(), confirmed.time());
    }

    /** Begins one heartbeat's exchange. */
    public RecoveryExchange begin() {
        return new RecoveryExchange();
    }

    /** What one heartbeat asks, and what the node does with the answer. */
    public final class RecoveryExchange {

        private final Confirmed confirmed = recent.confirmed();
        private final boolean joins = confirmed.equals(Confirmed.NOTHING);
        private final long began = time.now();
        private final boolean allSent = !partition.hasBacklog();
        private final List<String> forgets = allSent ? toForget : List.of();
        private final int version = evictedCaches.ownVersion();
        private final boolean wasAway;
        private final boolean reviews;

        private RecoveryExchange() {
            boolean inOutage = partition.state().phase() == Partition.Phase.OUTAGE;
            wasAway = inOutage || (!joins && began - lastAnswered > RollCall.PATIENCE.toNanos());
            reviews = joins || wasAway || rollCall.isOpen() || began >= nextReview || version != reviewedVersion;
        }

        public RecoveryPart request() {
            return new RecoveryPart(
                    confirmed.epoch(),
                    confirmed.time(),
                    allSent && !joins ? partition.clock().at(began) : 0,
                    forgets,
                    reviews ? evictedCaches.ownLines() : null);
        }

        /**
         * Takes up the answer. This must come before the near-cache lease is renewed. Returns whether the
         * next heartbeat should follow at once, because a server that is in doubt waits for it.
         */
        public boolean answered(HeartbeatReply reply) {
            String epoch = reply.epoch();
            long now = reply.serverTime();
            Review review = Review.parse(reply.review());
            lastAnswered = reply.received();
            evictions.repeat(partition.number(), recent.lostBetween(epoch, reply.previousWrite(), now));
            evictions.repeat(partition.number(), recent.heartbeatAnswered(epoch, now, reply.rewound()));
            boolean newEpoch = !joins && !epoch.equals(confirmed.epoch());
            if (wasAway) {
                rollCall.open(now, now);
            }
            if (joins) {
                rollCall.join(now);
            }
            boolean newDoubt = updateUnverifiedSince(reply);
            if (!forgets.isEmpty()) {
                toForget = List.of();
            }
            if (reviews) {
                reviewedVersion = version;
                nextReview = began + (review.hasSilentNodes(now) ? WHILE_A_NODE_IS_SILENT : BETWEEN_REVIEWS);
                review.evictedCaches().forEach(evictedCaches::learn);
                checkOn(review.others(), now);
                // During a roll call the others seem silent only because they have not come back yet.
                if (!rollCall.isOpen()) {
                    partition.nodeFellSilentAt(review.latestSilence(now, reply.received(), outageTtl.nanos()));
                }
            }
            if (newEpoch) {
                nextReview = Long.MIN_VALUE;
            }
            awaitsOtherNodes = rollCall.isOpen() || isInDoubt();
            if (!awaitsOtherNodes) {
                lastSure = began;
            }
            return newDoubt;
        }
    }

    /** Takes up since when the server has been in doubt, and returns whether that is news. */
    private boolean updateUnverifiedSince(HeartbeatReply reply) {
        long doubted = reply.unverifiedSince();
        boolean isNew = doubted != 0 && doubted != unverifiedSince;
        if (isNew) {
            rollCall.open(doubted, reply.serverTime());
            doubtNoticedAt = unverifiedSince == 0 ? reply.received() : doubtNoticedAt;
        }
        unverifiedSince = doubted;
        if (doubted != 0 && reply.received() - doubtNoticedAt > DOUBT_TO_OFFLINE) {
            partition.goOffline(new IllegalStateException("A new primary may lack evictions"));
        }
        return isNew;
    }

    private void checkOn(Map<String, Long> others, long now) {
        RollCall.Absent absent = rollCall.check(others, now);
        if (!absent.nodes().isEmpty()) {
            List<Change> doubtful = absent.inOutage() ? evictedCaches.clearAll() : List.of();
            if (!doubtful.isEmpty()) {
                evictions.evictAfterFault(partition.number(), doubtful, "A node may have lost evictions");
            }
            absences.report(absent);
            toForget = absent.nodes();
        }
    }
}
