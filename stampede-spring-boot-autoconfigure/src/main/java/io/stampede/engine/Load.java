package io.stampede.engine;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** One running call of a cached method, as the cached calls nested inside it see it. */
public final class Load {

    private static final ThreadLocal<@Nullable Load> CURRENT = new ThreadLocal<>();

    private final Shelf shelf;
    private final Set<Object> keys;
    private final @Nullable Load parent;
    private final long began;

    /** The flights that calls nested in this load, at any depth, are waiting for. */
    private final Set<Flight> awaited = ConcurrentHashMap.newKeySet(1);

    private volatile boolean ended;

    Load(Shelf shelf, Set<Object> keys, @Nullable Load parent, long began) {
        this.shelf = shelf;
        this.keys = keys;
        this.parent = parent;
        this.began = began;
    }

    /** The load that this thread is running, if any. */
    public static @Nullable Load current() {
        return CURRENT.get();
    }

    static void setCurrent(@Nullable Load load) {
        if (load == null) {
            CURRENT.remove();
        } else {
            CURRENT.set(load);
        }
    }

    long began() {
        return began;
    }

    void end() {
        ended = true;
    }

    boolean hasEnded() {
        return ended;
    }

    /** Whether this load, or one around it, holds a permit of this upstream. */
    boolean spends(Upstream upstream) {
        return (!ended && shelf.cache().upstream() == upstream) || (parent != null && parent.spends(upstream));
    }

    /** Whether this load, or one around it, is loading this key. */
    boolean isLoading(Shelf other, Object key) {
        return (!ended && shelf == other && keys.contains(key)) || (parent != null && parent.isLoading(other, key));
    }

    /** Notes a wait, and says whether it would never end because that flight is waiting for this load. */
    boolean deadlocksOn(Flight flight) {
        Set<Load> blocked = new HashSet<>();
        for (Load load = this; load != null && !load.ended; load = load.parent) {
            load.awaited.add(flight);
            blocked.add(load);
        }
        Set<Load> seen = new HashSet<>();
        Deque<Flight> next = new ArrayDeque<>(Set.of(flight));
        while (!next.isEmpty()) {
            Load load = next.pop().load();
            if (load != null && !load.ended && seen.add(load)) {
                if (blocked.contains(load)) {
                    return true;
                }
                next.addAll(load.awaited);
            }
        }
        return false;
    }

    void stopsAwaiting(Flight flight) {
        for (Load load = this; load != null; load = load.parent) {
            load.awaited.remove(flight);
        }
    }
}
