package io.stampede.redis.protocol;

import static io.stampede.redis.protocol.HeartbeatRequest.PARTS_OF_A_VOTE;

import io.stampede.core.budget.FleetDemand;
import io.stampede.core.budget.LimitDecision;
import io.stampede.core.budget.Votes;
import java.util.List;

/**
 * All that a partition answers to one heartbeat. Only this record knows the order of heartbeat.lua's reply. Times are
 * microseconds of Redis's clock, apart from {@code sent} and {@code received}, which are as in {@link Reply}.
 *
 * @param epoch names one life of the roster
 * @param evictions how many evictions the partition has had in that epoch
 * @param rewound the time to which a failover has set the roster back, or 0
 * @param previousWrite the time of this node's write before this heartbeat, or 0 if Redis has no record of one
 * @param unverifiedSince since when the server has been in doubt, or 0 if it is not
 * @param missedMessages the messages that the request asked the log for, if it has them all
 * @param review the lines of a review of the roster, if the request asked for one
 * @param evictedSubjects a line of a number and a subject for each subject that was evicted beyond the node's position
 * @param nodes how many nodes are alive. It may be 0 unless the request was the lead of its round.
 * @param limits one for each limit in the request
 * @param keyCounts one for each key count in the request
 */
public record HeartbeatReply(
        long serverTime,
        long sent,
        long received,
        String epoch,
        long evictions,
        long rewound,
        long previousWrite,
        long unverifiedSince,
        String missedMessages,
        String review,
        String evictedSubjects,
        int nodes,
        List<LimitAnswer> limits,
        List<Long> keyCounts) {

    /** The fleet's decision on one automatic limit, with the other nodes' demand and votes. */
    public record LimitAnswer(LimitDecision decision, FleetDemand demand, Votes votes) {

        /** While a cluster moves the slot, the heartbeat cannot reach the limit's key, and the answer is empty. */
        public boolean isEmpty() {
            return demand.before() < 0;
        }

        private static LimitAnswer read(HeartbeatRequest.LimitPart asked, Reply reply) {
            return new LimitAnswer(
                    LimitDecision.parse(reply.text()),
                    new FleetDemand(asked.report().demand(), reply.number(), reply.number()),
                    new Votes((int) reply.number(), votes(reply), votes(reply), (int) reply.number()));
        }

        private static double votes(Reply reply) {
            return reply.number() / PARTS_OF_A_VOTE;
        }
    }

    /** The components are in the order of the reply's items. */
    public static HeartbeatReply read(HeartbeatRequest request, Reply reply) {
        return new HeartbeatReply(
                reply.serverTime(),
                reply.sent(),
                reply.received(),
                reply.text(),
                reply.number(),
                reply.number(),
                reply.number(),
                reply.number(),
                reply.text(),
                reply.text(),
                reply.text(),
                (int) reply.number(),
                request.limits().stream()
                        .map(limit -> LimitAnswer.read(limit, reply))
                        .toList(),
                request.keyCounts().stream().map(count -> reply.number()).toList());
    }
}
