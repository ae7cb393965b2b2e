package io.stampede.redis.eviction;

import io.stampede.core.store.Change;
import io.stampede.redis.protocol.Subjects;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;

/**
 * Knows which caches something evicts, on this node or on any other. Only those can hold an old value when an eviction
 * is missed. Each node lists its own in the roster, and learns the others from there and from the evictions that it
 * hears. Caches are named by their {@linkplain Subjects subjects}. The class has no lock, and forgets nothing.
 */
public final class EvictedCaches {

    /** This node's own, and whether each has tags. */
    private final Map<String, Boolean> own = new ConcurrentHashMap<>();

    private final Set<String> evicted = ConcurrentHashMap.newKeySet();
    private final Set<String> tagged = ConcurrentHashMap.newKeySet();

    /** Notes that something on this node evicts from a cache, or that the cache has tags. */
    public void expect(String cache, boolean hasTags) {
        String subject = Subjects.ofCache(cache);
        own.merge(subject, hasTags, Boolean::logicalOr);
        learn(subject, hasTags);
    }

    /** Tells, whenever it is asked, whether the cache is known to be evicted. */
    BooleanSupplier watch(String cache) {
        String subject = Subjects.ofCache(cache);
        return () -> evicted.contains(subject);
    }

    /** Notes that a cache's entries depend on these subjects. If something evicts one of those, it evicts the cache too. */
    public boolean inherit(String cache, Set<String> subjects) {
        boolean hasTags = subjects.contains(Subjects.TAGS);
        if (!hasTags && Collections.disjoint(evicted, subjects)) {
            return false;
        }
        expect(cache, hasTags);
        return true;
    }

    void learn(String subject, boolean hasTags) {
        if (!subject.equals(Subjects.TAGS)) {
            evicted.add(subject);
        }
        if (hasTags) {
            tagged.add(subject);
        }
    }

    /** This node's own caches for the roster. Each line is 1 or 0 for whether the cache has tags, and its subject. */
    String ownLines() {
        return own.entrySet().stream()
                .map(cache -> (cache.getValue() ? "1 " : "0 ") + cache.getKey())
                .collect(Collectors.joining("\n"));
    }

    /** A number that grows whenever {@link #ownLines} changes. */
    int ownVersion() {
        return own.values().stream().mapToInt(hasTags -> hasTags ? 2 : 1).sum();
    }

    List<Change> clearAll() {
        return clear(evicted);
    }

    public List<Change> clearTagged() {
        return clear(tagged);
    }

    private static List<Change> clear(Set<String> subjects) {
        return subjects.stream().map(Subjects::clear).toList();
    }
}
