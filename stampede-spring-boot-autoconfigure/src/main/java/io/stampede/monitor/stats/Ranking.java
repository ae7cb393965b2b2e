package io.stampede.monitor.stats;

import io.stampede.monitor.stats.CacheScan.KeySnapshot;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.function.Predicate;

/**
 * Keeps the keys that come first in a {@link KeyOrder}, up to a limit. Each key is scored once, because its counts go
 * on changing, and a score that changed inside the queue would break the queue's order.
 */
public final class Ranking {

    private record Scored(double score, KeySnapshot snapshot) {}

    private static final Comparator<Scored> LOWEST_FIRST = Comparator.comparingDouble(Scored::score);

    private final Predicate<Object> wanted;
    private final KeyOrder order;
    private final int limit;
    private final PriorityQueue<Scored> best = new PriorityQueue<>(LOWEST_FIRST);

    public Ranking(Predicate<Object> wanted, KeyOrder order, int limit) {
        this.wanted = wanted;
        this.order = order;
        this.limit = limit;
    }

    void offer(KeySnapshot snapshot) {
        if (limit == 0 || !wanted.test(snapshot.key())) {
            return;
        }
        double score = order.score(snapshot);
        if (best.size() == limit) {
            if (score <= best.element().score) {
                return;
            }
            best.remove();
        }
        best.add(new Scored(score, snapshot));
    }

    List<KeySnapshot> first() {
        return best.stream()
                .sorted(LOWEST_FIRST.reversed())
                .map(Scored::snapshot)
                .toList();
    }
}
