package io.stampede.actuate;

import io.stampede.actuate.Survey.Sighting;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.function.Predicate;

/** Keeps the first few of any number of keys. Each is scored once, since its counts go on changing. */
final class Ranking {

    private record Scored(double score, Sighting sighting) {}

    private static final Comparator<Scored> LOWEST_FIRST = Comparator.comparingDouble(Scored::score);

    private final Predicate<Object> wanted;
    private final KeyOrder order;
    private final int limit;
    private final PriorityQueue<Scored> best = new PriorityQueue<>(LOWEST_FIRST);

    Ranking(Predicate<Object> wanted, KeyOrder order, int limit) {
        this.wanted = wanted;
        this.order = order;
        this.limit = limit;
    }

    static Ranking none() {
        return new Ranking(key -> false, KeyOrder.HITS, 0);
    }

    void offer(Sighting sighting) {
        if (limit == 0 || !wanted.test(sighting.key())) {
            return;
        }
        double score = order.score(sighting);
        if (best.size() == limit) {
            if (score <= best.element().score) {
                return;
            }
            best.remove();
        }
        best.add(new Scored(score, sighting));
    }

    List<Sighting> first() {
        return best.stream()
                .sorted(LOWEST_FIRST.reversed())
                .map(Scored::sighting)
                .toList();
    }
}
