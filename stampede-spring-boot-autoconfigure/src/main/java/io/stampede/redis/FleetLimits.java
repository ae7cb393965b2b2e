package io.stampede.redis;

import io.stampede.core.budget.AutomaticLimit;
import io.stampede.core.budget.FleetDemand;
import io.stampede.core.budget.LimitDecision;
import io.stampede.core.budget.Votes;
import io.stampede.redis.client.Command;
import io.stampede.redis.client.PartitionAvailability;
import io.stampede.redis.client.Reply;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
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

    /** Redis returns only whole numbers from a script. */
    private static final double PARTS_OF_A_VOTE = 1000;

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

    private record Sent(Shared limit, AutomaticLimit.Report report) {}

    /** The reports that one heartbeat carries. */
    static final class Exchange {

        static final Exchange NONE = new Exchange(List.of());

        private final List<Sent> sent;

        private Exchange(List<Sent> sent) {
            this.sent = sent;
        }

        void addArguments(Command command) {
            command.with(sent.size());
            for (Sent each : sent) {
                Votes votes = each.report.votes();
                command.touching("l:" + each.limit.name)
                        .with(each.limit.name, each.report.decision().format(), each.report.demand())
                        .with(votes.loads(), Math.round(votes.worse() * PARTS_OF_A_VOTE))
                        .with(Math.round(votes.notWorse() * PARTS_OF_A_VOTE), votes.failures());
            }
        }
    }

    private final PartitionAvailability availability;
    private final Map<String, Shared> limits = new ConcurrentHashMap<>();
    private volatile String epoch = "unknown";
    private volatile long heartbeats;

    FleetLimits(PartitionAvailability availability) {
        this.availability = availability;
    }

    void add(String name, AutomaticLimit budget) {
        limits.putIfAbsent(name, new Shared(name, budget));
        budget.fleetIs(availability.nodes(), availability.isOnline());
    }

    Exchange beginExchange() {
        long heartbeat = heartbeats + 1;
        heartbeats = heartbeat;
        List<Shared> due = limits.values().stream()
                .filter(limit -> !limit.epoch.equals(epoch) || limit.budget.wantsToReport())
                .sorted(Comparator.comparingLong(limit -> limit.lastHeartbeat))
                .limit(MOST_PER_HEARTBEAT)
                .toList();
        due.forEach(limit -> limit.lastHeartbeat = heartbeat);
        return new Exchange(due.stream()
                .map(limit -> new Sent(limit, limit.budget.report()))
                .toList());
    }

    /** Reads the answers from the reply. */
    void answered(Exchange exchange, String rosterEpoch, int nodes, Reply reply) {
        epoch = rosterEpoch;
        // A roster that is new lacks the nodes whose heartbeat has not come yet.
        int fleet = Math.max(nodes, availability.nodes());
        limits.values().forEach(limit -> limit.budget.fleetIs(fleet, true));
        for (Sent each : exchange.sent) {
            LimitDecision decision = LimitDecision.parse(reply.text());
            long before = reply.number();
            FleetDemand demand = new FleetDemand(each.report.demand(), before, reply.number());
            Votes votes = new Votes(
                    (int) reply.number(), reply.number() / PARTS_OF_A_VOTE, reply.number() / PARTS_OF_A_VOTE, (int)
                            reply.number());
            // While the slot is moving, the heartbeat cannot reach the limit's key, and the last answer stands.
            if (before >= 0) {
                each.limit.epoch = rosterEpoch;
                each.limit.budget.heard(decision, votes, demand);
            }
        }
    }

    /** A heartbeat has failed. In an outage each limit keeps to an even share, among the nodes last seen. */
    void unanswered() {
        limits.values().forEach(limit -> limit.budget.fleetIs(availability.nodes(), availability.isOnline()));
    }
}
