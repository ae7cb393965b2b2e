package io.stampede.core.store;

import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Stream;

/** One cache's counts on this node. */
public final class Counts {

    private final LongAdder[] adders =
            Stream.generate(LongAdder::new).limit(Count.values().length).toArray(LongAdder[]::new);

    private volatile long memoryLimit = Long.MAX_VALUE;

    /** The heap bytes that this cache shares with others, against which the counts for memory are made. */
    public long memoryLimit() {
        return memoryLimit;
    }

    public void setMemoryLimit(long bytes) {
        memoryLimit = bytes;
    }

    public void add(Count count) {
        adder(count).increment();
    }

    public long get(Count count) {
        return adder(count).sum();
    }

    /** The requests that were turned away with an {@code UpstreamBusyException}. */
    public long rejected() {
        return get(Count.REJECTED_BY_QUEUE) + get(Count.REJECTED_BY_WAIT) + get(Count.REJECTED_BY_OUTAGE);
    }

    @SuppressWarnings("EnumOrdinal") // an index that is never stored
    public LongAdder adder(Count count) {
        return adders[count.ordinal()];
    }
}
