package io.stampede.monitor.changes;

import io.stampede.core.cache.TypedCache;
import io.stampede.core.store.Count;
import io.stampede.core.store.Counts;
import io.stampede.objects.inspect.Difference;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Decides which of one cache's refreshes found a change that nobody evicted for, and remembers those.
 *
 * <p>A refresh that found a difference is a <em>suspect</em> at first. It is dropped if the key is evicted soon after,
 * because the refresh may have come between a commit and its eviction. Otherwise it counts as a change once one of its
 * fields has proved steady, and as inconclusive once all have proved to differ on nearly every load.
 *
 * <p>The monitor covers all state. No caller of the cache takes it.
 */
public final class ChangeHistory {

    private static final long SHORTEST_WAIT = Duration.ofSeconds(2).toNanos();
    private static final long LONGEST_WAIT = Duration.ofSeconds(10).toNanos();
    private static final int MOST_SUSPECTS = 4096;
    private static final int MOST_FIELDS = 1000;
    private static final int EXAMPLE_KEYS = 5;

    /** A field that is the same in fewer than one of so many refreshes is taken to differ on every load. */
    private static final int STEADY_ONE_IN = 10;

    /**
     * The changes that no eviction came for.
     *
     * @param keys the last few keys that had one
     * @param longestServed the longest time, in nanoseconds, for which one of the old values could be served
     */
    public record Changes(List<Object> keys, List<String> fields, long longestServed) {}

    private record FieldName(TypedCache typedCache, String path) {}

    private static final class FieldHistory {
        long compared;
        long same;
        long lastChange = Long.MIN_VALUE;

        boolean isSteady() {
            return same > 0 && same * STEADY_ONE_IN >= compared;
        }

        boolean alwaysDiffers() {
            return compared >= STEADY_ONE_IN && !isSteady();
        }
    }

    private record Suspect(ReplacedValue replaced, List<FieldHistory> fields) {}

    private final Counts counts;
    private final long evictionWait;
    private final Map<FieldName, FieldHistory> fields = new HashMap<>();
    private final List<Suspect> awaitingEviction = new ArrayList<>();
    private final List<Suspect> awaitingEvidence = new ArrayList<>();
    private final Set<Object> keys = new LinkedHashSet<>();
    private long longestServed;

    ChangeHistory(Counts counts, Duration ttl) {
        this.counts = counts;
        // The eviction for a later write also drops a suspect, so a long wait would hide the changes of busy keys.
        evictionWait = Math.max(SHORTEST_WAIT, Math.min(LONGEST_WAIT, ttl.toNanos() / 4));
    }

    synchronized void add(ReplacedValue replaced, Difference difference) {
        List<FieldHistory> differing = compared(replaced, difference.differing());
        compared(replaced, difference.same()).forEach(field -> field.same++);
        if (difference.differing().isEmpty() && difference.complete()) {
            counts.add(Count.REFRESH_UNCHANGED);
            replaced.keyState().countRefresh(false);
        } else if (differing.stream().allMatch(FieldHistory::alwaysDiffers) || suspects() >= MOST_SUSPECTS) {
            counts.add(Count.REFRESH_INCONCLUSIVE);
        } else {
            awaitingEviction.add(new Suspect(replaced, differing));
        }
    }

    private List<FieldHistory> compared(ReplacedValue replaced, Set<String> paths) {
        List<FieldHistory> histories = new ArrayList<>();
        for (String path : paths) {
            FieldHistory field = fields.computeIfAbsent(
                    new FieldName(replaced.typedCache(), path),
                    unused -> fields.size() < MOST_FIELDS ? new FieldHistory() : null);
            if (field != null) {
                field.compared++;
                histories.add(field);
            }
        }
        return histories;
    }

    /**
     * Decides the suspects that can be decided. Returns true if the others, if any, wait only for further refreshes.
     */
    synchronized boolean decideSuspects(long now) {
        awaitingEviction.removeIf(suspect -> {
            boolean waited = now - suspect.replaced.at() >= evictionWait;
            if (waited && suspect.replaced.hadNoEviction()) {
                awaitingEvidence.add(suspect);
            }
            return waited;
        });
        awaitingEvidence.removeIf(suspect -> decide(suspect, now));
        return awaitingEviction.isEmpty();
    }

    private boolean decide(Suspect suspect, long now) {
        if (suspect.fields.stream().allMatch(FieldHistory::alwaysDiffers)) {
            counts.add(Count.REFRESH_INCONCLUSIVE);
            return true;
        }
        List<FieldHistory> steady =
                suspect.fields.stream().filter(FieldHistory::isSteady).toList();
        if (steady.isEmpty()) {
            return false;
        }
        steady.forEach(field -> field.lastChange = now);
        ReplacedValue replaced = suspect.replaced;
        longestServed = Math.max(longestServed, replaced.oldServedFor());
        keys.remove(replaced.key());
        keys.add(replaced.key());
        if (keys.size() > EXAMPLE_KEYS) {
            keys.remove(keys.iterator().next());
        }
        replaced.keyState().countRefresh(true);
        counts.add(Count.REFRESH_CHANGED);
        return true;
    }

    /** The number of refreshes that found a difference, and are not counted yet. */
    public synchronized int suspects() {
        return awaitingEviction.size() + awaitingEvidence.size();
    }

    /** What is known of the changes. It names only the fields that have had one since that time. */
    public synchronized Changes since(long time) {
        List<String> changed = fields.entrySet().stream()
                .filter(field ->
                        field.getValue().lastChange >= time && field.getValue().isSteady())
                .map(field -> field.getKey().path)
                .distinct()
                .sorted()
                .toList();
        return new Changes(List.copyOf(keys), changed, longestServed);
    }
}
