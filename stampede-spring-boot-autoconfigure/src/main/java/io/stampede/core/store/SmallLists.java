package io.stampede.core.store;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Maps and filters the lists of keys that the read path works on. Most have one element, and for those a stream takes
 * longer than the work. Nobody may change a list that goes in or comes out, since the two may be the same.
 */
public final class SmallLists {

    private SmallLists() {}

    public static <T, R> List<R> map(List<T> list, Function<? super T, ? extends R> function) {
        if (list.size() == 1) {
            return List.of(function.apply(list.get(0)));
        }
        List<R> mapped = new ArrayList<>(list.size());
        for (T each : list) {
            mapped.add(function.apply(each));
        }
        return mapped;
    }

    public static <T> List<T> filter(List<T> list, Predicate<? super T> test) {
        if (list.size() == 1) {
            return test.test(list.get(0)) ? list : List.of();
        }
        List<T> kept = new ArrayList<>(list.size());
        for (T each : list) {
            if (test.test(each)) {
                kept.add(each);
            }
        }
        return kept;
    }

    /** The list with one more element at its end. */
    public static <T> List<T> append(@Nullable List<T> list, T last) {
        return list == null
                ? List.of(last)
                : Stream.concat(list.stream(), Stream.of(last)).toList();
    }
}
