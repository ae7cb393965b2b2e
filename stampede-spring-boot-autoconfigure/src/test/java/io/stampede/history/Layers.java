package io.stampede.history;

import io.stampede.StampedeSafe;
import java.util.function.LongSupplier;

/** Two caches above the {@link Rows}. Each holds the value of the layer below it, and nothing evicts them by name. */
public class Layers {

    @StampedeSafe(name = "OUTER", ttl = "2s", key = "#key")
    public long outer(int key, LongSupplier middle) {
        return middle.getAsLong();
    }

    @StampedeSafe(name = "MIDDLE", ttl = "2s", key = "#key")
    public long middle(int key, LongSupplier row) {
        return row.getAsLong();
    }
}
