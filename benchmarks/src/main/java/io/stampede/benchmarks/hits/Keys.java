package io.stampede.benchmarks.hits;

import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.LongConsumer;
import java.util.stream.Collectors;
import java.util.stream.LongStream;

/** Goes round a set of ids in a fixed, shuffled order. For one thread. */
final class Keys {

    static final int FEW = 1024;
    static final int MILLION = 1_000_000;

    /** Above the values whose boxes the JDK shares, so that every call pays for its box. */
    static final long FIRST = 1000;

    private final long[] ids;
    private int position;

    Keys(int count) {
        List<Long> all = LongStream.range(FIRST, FIRST + count).boxed().collect(Collectors.toList());
        Collections.shuffle(all, new Random(1));
        ids = all.stream().mapToLong(Long::longValue).toArray();
    }

    long next() {
        position = position + 1 == ids.length ? 0 : position + 1;
        return ids[position];
    }

    int count() {
        return ids.length;
    }

    /** In rising order, so that the order in memory is not the order of reading. */
    void forEach(LongConsumer action) {
        LongStream.range(FIRST, FIRST + ids.length).forEach(action);
    }
}
