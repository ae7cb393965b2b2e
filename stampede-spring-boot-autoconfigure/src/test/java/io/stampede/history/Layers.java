package io.stampede.history;

import io.stampede.StampedeSafe;
import java.util.function.LongSupplier;

/** Two caches above the {@link Rows}. Each holds the value of the layer below it, under that row's tag. */
public class Layers {

    @StampedeSafe(name = "OUTER", ttl = "2s", key = "#key", tags = "#tag")
    public long outer(int key, String tag, LongSupplier middle) {
        return middle.getAsLong();
    }

    @StampedeSafe(name = "MIDDLE", ttl = "2s", key = "#key", tags = "#tag")
    public long middle(int key, String tag, LongSupplier row) {
        return row.getAsLong();
    }
}
