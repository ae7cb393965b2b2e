package io.stampede.redis.eviction;

import io.stampede.redis.partition.Partitions;
import java.util.HashMap;
import java.util.Map;

/**
 * What a heartbeat reads from the roster now and then, as recovery.lua writes it. Times are microseconds of Redis's clock.
 *
 * @param others when each of the other nodes last had no unsent evictions
 * @param lost the latest such time among the nodes that have been given up on, or 0
 * @param evictedCaches the subject of each cache that some node evicts, and whether it has tags
 */
record Review(Map<String, Long> others, long lost, Map<String, Boolean> evictedCaches) {

    static Review parse(String lines) {
        Map<String, Long> others = new HashMap<>();
        Map<String, Boolean> evictedCaches = new HashMap<>();
        long lost = 0;
        for (String[] words : lines.lines().map(line -> line.split(" ", 3)).toList()) {
            switch (words[0]) {
                case "node" -> others.put(words[2], Long.valueOf(words[1]));
                case "lost" -> lost = Long.parseLong(words[1]);
                default -> evictedCaches.merge(words[2], words[1].equals("1"), Boolean::logicalOr);
            }
        }
        return new Review(others, lost, evictedCaches);
    }

    /** Whether a listed node has missed its heartbeats, which even an idle one does not. */
    boolean hasSilentNodes(long now) {
        return others.values().stream().anyMatch(allSentAt -> now - allSentAt > RollCall.PATIENCE_MICROS);
    }

    /**
     * When a node last fell silent and has not come back, on this node's clock, or {@link
     * Partitions#NOBODY_IS_SILENT}.
     *
     * @param received when the review was received, on this node's clock
     * @param tolerated for how many nanoseconds a listed node may be silent without counting
     */
    long latestSilence(long now, long received, long tolerated) {
        long since = others.values().stream()
                .filter(allSentAt -> now - allSentAt > Math.max(RollCall.PATIENCE_MICROS, tolerated / 1000))
                .reduce(lost, Math::max);
        return since == 0 ? Partitions.NOBODY_IS_SILENT : received - Math.max(0, now - since) * 1000;
    }
}
