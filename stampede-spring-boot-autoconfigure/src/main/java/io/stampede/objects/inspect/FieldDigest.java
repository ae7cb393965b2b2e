package io.stampede.objects.inspect;

import java.util.HashMap;
import java.util.Map;

/**
 * The hashes of all that one value holds under one path. They are sums, so the order in which a set or a map lists its
 * elements does not matter.
 */
final class FieldDigest {

    /** The step from a collection, an array or a map to its elements. */
    static final String ELEMENTS = "[]";

    final Map<String, FieldDigest> children = new HashMap<>(4);
    private final String path;

    long content;

    /** Like {@link #content}, but it also depends on each part's place in its lists. */
    long order;

    boolean hasValue;
    boolean hasUnfetched;

    /** A transient field is null, zero or false here. Such a field often remembers a result from its first use. */
    boolean hasUnsetTransient;

    FieldDigest(String path) {
        this.path = path;
    }

    FieldDigest child(String step) {
        return children.computeIfAbsent(
                step,
                unused -> new FieldDigest(path.isEmpty() || step.equals(ELEMENTS) ? path + step : path + "." + step));
    }

    String name() {
        return path.isEmpty() ? "(the value)" : path;
    }
}
