package io.stampede.redis.codec;

/** How a collection finds its elements, or a map its keys. This decides what filling it can cost. */
enum Lookup {
    NONE,
    SORTED,
    HASHED,
    /** Hashed into one flat table, as by {@code Set.of} and {@code Map.of}. */
    PROBED
}
