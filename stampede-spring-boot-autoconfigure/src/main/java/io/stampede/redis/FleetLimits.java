package io.stampede.redis;

import io.stampede.core.budget.AutomaticLimit;
import io.stampede.redis.partition.Partition;
import io.stampede.redis.protocol.HeartbeatReply;
import io.stampede.redis.protocol.HeartbeatReply.LimitAnswer;
import io.stampede.redis.protocol.HeartbeatRequest;
import io.stampede.redis.protocol.HeartbeatRequest.LimitPart;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Shares this node's automatic limits with the fleet, through the first partition's heartbeat and limit.lua. A heartbeat
 * carries only the limits that are in use, and those that have not met the present roster yet. That is how a new node
 * learns the fleet's limit, and how a Redis that has lost its data learns it again.
 *
 * <p>Any thread may add a limit. The other methods belong to the heartbeat, of which one runs at a time.
 */
final class FleetLimits {

    /** This bounds the time that one heartbeat takes in Redis. If more limits are due, they take turns. */
    private static final int MOST_PER_HEARTBEAT = 16;

    private static final class Shared {

        final String name;
        final AutomaticLimit budget;

        /** The roster's epoch when this limit was last answered. */
        volatile String epoch = "";

        volatile long lastHeartbeat;

        Shared(String name, AutomaticLimit budget) {
            this.name = name;
            this.budget = budget;
        }
    }

    private final Partition partition;
    private final Map<String, Shared> limits = new ConcurrentHashMap<>();
    private volatile String epoch = "unknown";
    private volatile long heartbeats;

    FleetLimits(Partition partition) {
        this.partition = partition;
    }

    void add(String name, AutomaticLimit budget) {
        limits.putIfAbsent(name, new Shared(name, budget));
        budget.fleetIs(partition.nodes(), partition.isOnline());
    }

    /** The reports that the next heartbeat carries. */
    List<LimitPart> due() {
        long heartbeat = heartbeats + 1;
        heartbeats = heartbeat;
        List<Shared> due = limits.values().stream()
                .filter(limit -> !limit.epoch.equals(epoch) || limit.budget.wantsToReport())
                .sorted(Comparator.comparingLong(limit -> limit.lastHeartbeat))
                .limit(MOST_PER_HEARTBEAT)
                .toList();
        due.forEach(limit -> limit.lastHeartbeat = heartbeat);
        return due.stream()
                .map(limit -> new LimitPart(limit.name, limit.budget.report()))
                .toList();
    }

    void answered(HeartbeatRequest request, HeartbeatReply reply) {
        epoch = reply.epoch();
        // A roster that is new lacks the nodes whose heartbeat has not come yet.
        int fleet = Math.max(reply.nodes(), partition.nodes());
        limits.values().forEach(limit -> limit.budget.fleetIs(fleet, true));
        for (int i = 0; i < reply.limits().size(); i++) {
            Shared limit =
                    Objects.requireNonNull(limits.get(request.limits().get(i).name()));
            LimitAnswer answer = reply.limits().get(i);
            if (!answer.isEmpty()) {
                limit.epoch = reply.epoch();
                limit.budget.heard(answer.decision(), answer.votes(), answer.demand());
            }
        }
    }

    /** A heartbeat has failed. In an outage each limit keeps to an even share, among the nodes last seen. */
    void unanswered() {
        limits.values().forEach(limit -> limit.budget.fleetIs(partition.nodes(), partition.isOnline()));
    }
}
