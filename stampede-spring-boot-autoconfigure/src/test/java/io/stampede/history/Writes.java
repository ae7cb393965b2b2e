package io.stampede.history;

import io.stampede.history.History.Write;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.function.ToLongFunction;

/** The writes that may touch one key, indexed by time. */
final class Writes {

    private final List<Write> byStart;

    /** The latest effect of any write up to each index. */
    private final long[] latestEffect;

    Writes(List<Write> writes, ToLongFunction<Write> lastEffect) {
        byStart = writes.stream().sorted(Comparator.comparingLong(Write::start)).toList();
        latestEffect = byStart.stream().mapToLong(lastEffect).toArray();
        Arrays.parallelPrefix(latestEffect, Math::max);
    }

    List<Write> startingBetween(long after, long before) {
        return after < before ? byStart.subList(startingBefore(after + 1), startingBefore(before)) : List.of();
    }

    boolean anyTookEffectBetween(long from, long to) {
        int count = startingBefore(to);
        return count > 0 && latestEffect[count - 1] > from;
    }

    private int startingBefore(long time) {
        int low = 0;
        int high = byStart.size();
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (byStart.get(middle).start() < time) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low;
    }
}
