package io.stampede.store;

import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Stream;

/** One cache's counts on this node. */
public final class Counts {

    private final LongAdder[] adders =
            Stream.generate(LongAdder::new).limit(Count.values().length).toArray(LongAdder[]::new);

    public void add(Count count) {
        adder(count).increment();
    }

    public long get(Count count) {
        return adder(count).sum();
    }

    @SuppressWarnings("EnumOrdinal") // an index that is never stored
    public LongAdder adder(Count count) {
        return adders[count.ordinal()];
    }
}
