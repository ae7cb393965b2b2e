package io.stampede.redis.protocol;

import io.stampede.core.budget.AutomaticLimit;
import io.stampede.core.budget.Votes;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * All that one heartbeat tells a partition. Only this record knows the order of heartbeat.lua's arguments. Times are
 * microseconds of Redis's clock.
 *
 * @param lease the near-cache lease to take, or zero for none
 * @param lead whether this partition counts the nodes and pings the subscription in this round
 */
public record HeartbeatRequest(
        String node,
        Duration lease,
        boolean lead,
        RecoveryPart recovery,
        FeedPart feed,
        List<LimitPart> limits,
        List<KeyCountPart> keyCounts) {

    /** Redis returns only whole numbers from a script. */
    static final double PARTS_OF_A_VOTE = 1000;

    /** In place of a lease's duration, this tells heartbeat.lua to take the node off the roster. */
    private static final long LEAVE = -1;

    /**
     * The arguments of recovery.lua.
     *
     * @param epoch the roster's epoch at the node's last confirmed write
     * @param lastWrite the time of that write
     * @param allSentAt when the node had no unsent evictions, or 0 if it has some
     * @param forgets the nodes to take off the roster
     * @param ownCaches the caches that this node evicts, if the heartbeat is to review the roster
     */
    public record RecoveryPart(
            String epoch,
            long lastWrite,
            long allSentAt,
            List<String> forgets,
            @Nullable String ownCaches) {}

    /**
     * How far the node has followed the partition's evictions.
     *
     * @param readsLog whether the node wants the log's messages from there on
     * @param subjects what a node with no subscription takes the lease on, one to a line
     */
    public record FeedPart(String epoch, long number, boolean readsLog, Duration lease, String subjects) {}

    /** This node's report on one automatic limit, for limit.lua. */
    public record LimitPart(String name, AutomaticLimit.Report report) {}

    /** The names of the two HyperLogLogs that together give one store's count of keys. */
    public record KeyCountPart(String latest, String earlier) {}

    public Command command(KeyLayout layout, int partition) {
        Command command = begin(layout, partition, node, micros(lease), lead)
                .with(recovery.epoch, recovery.lastWrite, recovery.allSentAt)
                .with(String.join(" ", recovery.forgets))
                .with(recovery.ownCaches != null, Objects.requireNonNullElse(recovery.ownCaches, ""))
                .with(feed.epoch, feed.number, feed.readsLog, micros(feed.lease), feed.subjects)
                .with(limits.size());
        for (LimitPart limit : limits) {
            Votes votes = limit.report.votes();
            command.touching("l:" + limit.name)
                    .with(limit.name, limit.report.decision().format(), limit.report.demand())
                    .with(votes.loads(), Math.round(votes.worse() * PARTS_OF_A_VOTE))
                    .with(Math.round(votes.notWorse() * PARTS_OF_A_VOTE), votes.failures());
        }
        for (KeyCountPart count : keyCounts) {
            command.touching(count.latest).touching(count.earlier).with(count.latest, count.earlier);
        }
        return command;
    }

    /** The last heartbeat of a node, which takes it off the roster. It names the node's last confirmed write. */
    public static Command leave(KeyLayout layout, int partition, String node, String epoch, long lastWrite) {
        return begin(layout, partition, node, LEAVE, false).with(epoch, lastWrite);
    }

    private static Command begin(KeyLayout layout, int partition, String node, long leaseMicros, boolean lead) {
        return new Command(Script.HEARTBEAT, partition)
                .key(layout.roster(partition))
                .with(node, Tokens.random(), leaseMicros, lead);
    }

    private static long micros(Duration duration) {
        return duration.toNanos() / 1000;
    }
}
