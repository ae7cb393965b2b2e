package io.stampede.history;

import java.util.Collection;
import java.util.concurrent.ConcurrentLinkedQueue;

/**
 * All that happened in a run. Times are nanoseconds of one clock. Every load and put makes a value of its own.
 *
 * @param layeredReads the calls that got a row's value through the {@link Layers}
 */
record History(
        Collection<Read> reads,
        Collection<Read> layeredReads,
        Collection<Load> loads,
        Collection<Write> writes,
        Collection<Fault> faults) {

    History() {
        this(
                new ConcurrentLinkedQueue<>(),
                new ConcurrentLinkedQueue<>(),
                new ConcurrentLinkedQueue<>(),
                new ConcurrentLinkedQueue<>(),
                new ConcurrentLinkedQueue<>());
    }

    /** A call that returned a value. */
    record Read(int node, int key, long start, long value) {}

    /**
     * @param called when the call that led it began, which is before it got its ticket
     * @param noted the latest that the cache can have noticed its end
     */
    record Load(int node, int key, long value, long called, long begin, long end, long noted) {
        /** The value of a load that threw. */
        static final long FAILED = 0;
    }

    /** @param key for a clear or a tag, any key that it covers */
    record Write(int node, Kind kind, int key, long value, long start, long end) {

        enum Kind {
            EVICT,
            PUT,
            EXPIRE,
            CLEAR,
            TAG
        }

        /** A value that was put has no tags, and goes with any. */
        boolean covers(int other, boolean wasPut) {
            return switch (kind) {
                case EVICT, PUT, EXPIRE -> other == key;
                case CLEAR -> Rows.cacheOf(other) == Rows.cacheOf(key);
                case TAG -> wasPut || Rows.tagOf(other).equals(Rows.tagOf(key));
            };
        }
    }

    /** What a fault did to one node. A node that was cut off stays so until it reports Redis as up. */
    record Fault(int node, Effect effect, long start, long end) {

        enum Effect {
            CUT_OFF,
            /** Redis lost everything, tickets and leases too. */
            EMPTIED,
            PAUSED
        }

        boolean overlaps(long from, long to) {
            return start <= to && end >= from;
        }
    }
}
