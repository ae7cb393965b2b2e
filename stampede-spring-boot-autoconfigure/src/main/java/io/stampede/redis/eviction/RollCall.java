package io.stampede.redis.eviction;

import java.time.Duration;
import java.util.List;
import java.util.Map;

/**
 * Finds the nodes that did not come back from an outage of one partition, and whose evictions may be lost with them.
 *
 * <p>The roster holds, for each node that has not left cleanly, when it last had no unsent evictions. The roll call
 * is in one of two states:
 *
 * <ul>
 *   <li><em>Open:</em> there has been an outage or a failover, and this node waits until every other has sent all
 *       its evictions since. Those that take longer than {@link #PATIENCE} are lost.
 *   <li><em>Closed:</em> a node that falls silent now has crashed, or is the only one that is cut off. {@link OutageTtl}
 *       allows for that, and the node is taken off the list after a while.
 * </ul>
 *
 * <p>Times are microseconds of Redis's clock. Only heartbeats change the state, and they run one at a time.
 */
final class RollCall {

    /** A little more than the longest time between two heartbeats of a living node. */
    static final Duration PATIENCE = Duration.ofMillis(3500);

    static final long PATIENCE_MICROS = PATIENCE.toNanos() / 1000;
    private static final long SILENT_UNTIL_GONE = Duration.ofSeconds(15).toNanos() / 1000;

    /** The nodes to take off the list, and whether they went missing in an outage. */
    record Absent(List<String> nodes, boolean inOutage) {}

    /** It is 0 while the roll call is closed. */
    private long openedAt;

    private long awaitedSince;
    private long joinedAt;

    boolean isOpen() {
        return openedAt != 0;
    }

    /** @param since the time after which all nodes must have had no unsent evictions */
    void open(long since, long now) {
        awaitedSince = isOpen() ? Math.max(awaitedSince, since) : since;
        openedAt = now;
    }

    void join(long now) {
        joinedAt = now;
    }

    /** @param allSentAt when each of the other nodes last had no unsent evictions */
    Absent check(Map<String, Long> allSentAt, long now) {
        if (!isOpen()) {
            // A new node takes nobody off the list, since the others may have a roll call open that needs the name.
            boolean isNew = now - joinedAt < SILENT_UNTIL_GONE;
            return new Absent(isNew ? List.of() : allSentBefore(now - SILENT_UNTIL_GONE, allSentAt), false);
        }
        openedAt = Math.min(openedAt, now); // in case Redis's clock has gone back
        awaitedSince = Math.min(awaitedSince, now);
        List<String> missing = allSentBefore(awaitedSince, allSentAt);
        if (!missing.isEmpty() && now - openedAt < PATIENCE_MICROS) {
            return new Absent(List.of(), true);
        }
        openedAt = 0;
        return new Absent(missing, true);
    }

    private static List<String> allSentBefore(long time, Map<String, Long> allSentAt) {
        return allSentAt.entrySet().stream()
                .filter(node -> node.getValue() < time)
                .map(Map.Entry::getKey)
                .toList();
    }
}
