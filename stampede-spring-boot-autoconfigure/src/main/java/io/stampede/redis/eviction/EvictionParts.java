package io.stampede.redis.eviction;

import io.stampede.redis.protocol.Tokens;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/**
 * Tells when this node has applied all of another node's eviction. One that spans partitions, or is very large, goes to
 * Redis in several <em>parts</em>, and each has its own message. A part's id then has 24 hex digits: 16 that all parts
 * share, 4 for its index, and 4 for the number of parts. The class has no lock.
 */
final class EvictionParts {

    private static final int SHARED_DIGITS = 16;
    private static final int PART_DIGITS = 24;

    private record Whole(long firstHeard, Set<String> applied, CompletableFuture<Boolean> ended) {}

    /** A whole stays after its end, because a part may come twice: as a message, and from the log. */
    private final Map<String, Whole> wholes = new ConcurrentHashMap<>();

    static List<String> newIds(int parts) {
        String shared = Tokens.random();
        HexFormat hex = HexFormat.of();
        return parts == 1
                ? List.of(shared)
                : IntStream.range(0, parts)
                        .mapToObj(index -> shared + hex.toHexDigits((short) index) + hex.toHexDigits((short) parts))
                        .toList();
    }

    /** Applies one part. The action is given a future that completes when all parts have been applied. */
    void apply(String id, long now, Consumer<CompletableFuture<?>> action) {
        boolean isPart = id.length() == PART_DIGITS;
        int parts = isPart ? HexFormat.fromHexDigits(id, PART_DIGITS - 4, PART_DIGITS) : 1;
        Whole whole = isPart
                ? wholes.computeIfAbsent(id.substring(0, SHARED_DIGITS), unused -> newWhole(now))
                : newWhole(now);
        try {
            action.accept(whole.ended);
        } finally {
            whole.applied.add(id);
            if (whole.applied.size() >= parts) {
                whole.ended.complete(true);
            }
        }
    }

    private static Whole newWhole(long now) {
        return new Whole(now, ConcurrentHashMap.newKeySet(), new CompletableFuture<>());
    }

    /** Gives up on the parts that have not come within a near-cache lease. */
    void tick(long now) {
        wholes.forEach((shared, whole) -> {
            if (now - whole.firstHeard >= EvictionFeed.LEASE.toNanos()) {
                wholes.remove(shared);
                whole.ended.complete(false);
            }
        });
    }
}
