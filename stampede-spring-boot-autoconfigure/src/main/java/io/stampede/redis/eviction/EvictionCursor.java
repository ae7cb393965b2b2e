package io.stampede.redis.eviction;

import java.util.List;
import java.util.function.Consumer;

/**
 * How far this node's {@code LOCAL} caches have followed the numbered evictions of one partition. Unlike a near cache,
 * such a cache has no copy in Redis to fall back on. So a gap in the numbers empties nothing by itself: the cursor
 * stops there, and a heartbeat then tells which caches the missed evictions were for. The monitor of {@link
 * LocalLeases} covers all state.
 */
final class EvictionCursor {

    /** A place in the evictions. The epoch names one life of the roster, and a new one counts from zero. */
    record Position(String epoch, long number) {}

    /** The number of a {@linkplain Subjects subject}'s latest eviction. */
    record Latest(String subject, long number) {}

    /**
     * What Redis answered to a heartbeat.
     *
     * @param asked the cursor's position when the heartbeat was sent
     * @param evicted the subjects that were evicted after that position, or all if Redis does not know it
     * @param subscribed whether this node was receiving messages
     */
    record Answer(Position asked, Position newest, List<Latest> evicted, long sent, boolean subscribed) {

        /** Whether Redis has lost the roster, or some of its writes as in a failover. */
        boolean isAfterLoss() {
            return !newest.epoch.equals(asked.epoch) || newest.number < asked.number;
        }
    }

    private Position applied = new Position("", 0);
    private Answer previous = new Answer(applied, applied, List.of(), Long.MIN_VALUE, false);

    private long missedUntil = Long.MIN_VALUE;

    /** When the cursor last passed over evictions whose messages it had not seen. */
    long missedUntil() {
        return missedUntil;
    }

    Position position() {
        return applied;
    }

    void applied(String epoch, long number) {
        if (epoch.equals(applied.epoch) && number == applied.number + 1) {
            applied = new Position(epoch, number);
        }
    }

    /**
     * Takes up a heartbeat's answer, and returns when the lease that may now be used began. On a busy fleet a few
     * messages are always on their way. They get until the next heartbeat, and meanwhile the previous lease is used.
     *
     * @param missed is told each subject with an eviction that this node no longer waits for
     */
    long advance(Answer answer, long now, Consumer<String> missed) {
        Answer before = previous;
        previous = answer;
        boolean lost = answer.isAfterLoss();
        if (!lost && applied.number >= answer.newest.number) {
            return answer.sent;
        }
        if (!lost
                && answer.subscribed
                && before.subscribed
                && applied.number >= before.newest.number
                && now < before.sent + NearCacheLease.SERVABLE_FOR) {
            return before.sent;
        }
        for (Latest latest : answer.evicted) {
            if (lost || latest.number > applied.number) {
                missed.accept(latest.subject);
            }
        }
        applied = answer.newest;
        missedUntil = now;
        return answer.sent;
    }
}
