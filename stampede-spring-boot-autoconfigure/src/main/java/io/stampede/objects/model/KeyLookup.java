package io.stampede.objects.model;

/** How a collection finds its elements, or a map its keys. This decides what filling it can cost. */
public enum KeyLookup {
    NONE,
    SORTED,
    HASHED,
    /** Hashed into one flat table, as by {@code Set.of} and {@code Map.of}. */
    PROBED
}
