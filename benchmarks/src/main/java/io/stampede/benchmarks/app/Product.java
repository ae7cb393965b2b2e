package io.stampede.benchmarks.app;

import java.io.Serializable;

/**
 * The small record that every contender caches.
 *
 * @param version of the upstream's data when the load began
 * @param loadedAt {@link System#nanoTime} at the load's end
 */
public record Product(long id, String name, long version, long loadedAt) implements Serializable {

    public static Product of(long id, long version) {
        return new Product(id, "Product " + id, version, System.nanoTime());
    }
}
