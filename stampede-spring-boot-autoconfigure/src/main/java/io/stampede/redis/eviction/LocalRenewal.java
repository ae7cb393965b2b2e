package io.stampede.redis.eviction;

import io.stampede.redis.eviction.EvictionCursor.Answer;
import io.stampede.redis.eviction.EvictionCursor.Latest;
import io.stampede.redis.eviction.EvictionCursor.Position;
import io.stampede.redis.protocol.HeartbeatRequest.LocalPart;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What one heartbeat asks and learns for the {@code LOCAL} caches. A cache's keys are spread over all partitions, so its
 * lease is renewed only when all have answered.
 *
 * <p>A subscribed node uses its near-cache lease. A node with no subscription cannot acknowledge evictions, so each one
 * would wait for that lease to run out. It takes a lease on the subjects of its own caches instead, and evictions of
 * other caches do not wait for it.
 */
public final class LocalRenewal {

    private final LocalLeases owner;
    private final List<Position> positions;
    private final List<LocalLease> leases;
    private final boolean subscribed;
    private final AtomicLong began = new AtomicLong(Long.MAX_VALUE);
    private volatile boolean withheld;

    /** @param positions one for each partition */
    LocalRenewal(LocalLeases owner, List<Position> positions, List<LocalLease> leases, boolean subscribed) {
        this.owner = owner;
        this.positions = positions;
        this.leases = leases;
        this.subscribed = subscribed;
    }

    /** What a partition's heartbeat says about {@code LOCAL} caches. */
    public LocalPart request(int partition) {
        Position position = positions.get(partition);
        return new LocalPart(position.epoch(), position.number(), NearCacheLease.LEASE, polledSubjects());
    }

    private String polledSubjects() {
        return subscribed
                ? ""
                : leases.stream()
                        .flatMap(lease -> lease.isTagged()
                                ? Stream.of(lease.subject(), Subjects.TAGS)
                                : Stream.of(lease.subject()))
                        .distinct()
                        .collect(Collectors.joining("\n"));
    }

    /**
     * Takes up one partition's reply.
     *
     * @param evicted lines of a number and a subject, as heartbeat.lua writes them
     */
    public void answered(int partition, String epoch, long evictions, String evicted, long sent) {
        List<Latest> latest = evicted.lines()
                .map(line -> line.split(" ", 2))
                .map(words -> new Latest(words[1], Long.parseLong(words[0])))
                .toList();
        Answer answer = new Answer(positions.get(partition), new Position(epoch, evictions), latest, sent, subscribed);
        began.accumulateAndGet(owner.catchUp(partition, answer), Math::min);
    }

    /** Leaves the leases as they are, because one partition's answer cannot be relied on. */
    public void withhold() {
        withheld = true;
    }

    /** Called when every partition has answered. */
    public void finish() {
        if (!withheld) {
            owner.renew(leases, began.get());
        }
    }
}
