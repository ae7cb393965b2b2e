package io.stampede.core.local;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.stampede.core.concurrent.Time;
import io.stampede.core.store.Validity;
import java.util.List;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.stream.Stream;

/**
 * Remembers this process's evictions in bounded space, so that a value which was read before one is not stored after
 * it.
 *
 * <p>Each group in use has a <em>generation</em>, which its entries point to. Evicting the group ends the generation,
 * and with it all those entries, in constant time.
 *
 * <p>Every eviction also writes its time into one of 4,096 buckets. That answers whether a key may have been evicted
 * since some time, such as the start of a transaction. Keys share buckets, so the answer may be a false yes, which only
 * means that one value is not stored. The class has no lock of its own.
 */
final class EvictionFence {

    private static final int BUCKETS = 4096;

    private static final class Generation {
        final String group;
        volatile boolean ended;

        Generation(String group) {
            this.group = group;
        }
    }

    /** An entry is valid until the generation of one of its groups has ended. */
    private static final class Generations implements Validity {

        private final Generation[] generations;

        Generations(Generation[] generations) {
            this.generations = generations;
        }

        @Override
        public boolean isNotEvicted() {
            for (Generation generation : generations) {
                if (generation.ended) {
                    return false;
                }
            }
            return true;
        }

        @Override
        public boolean isServable(long now) {
            return isNotEvicted();
        }

        @Override
        public List<String> groupNames() {
            return Stream.of(generations).map(generation -> generation.group).toList();
        }
    }

    private final Time time;
    private final Cache<String, Generation> generations =
            Caffeine.newBuilder().weakValues().executor(Runnable::run).build();
    private final AtomicLongArray stamps = new AtomicLongArray(BUCKETS);

    EvictionFence(Time time) {
        this.time = time;
        for (int i = 0; i < BUCKETS; i++) {
            stamps.set(i, Long.MIN_VALUE);
        }
    }

    Validity validity(List<String> groups) {
        Generation[] joined = new Generation[groups.size()];
        for (int i = 0; i < joined.length; i++) {
            joined[i] = generations.get(groups.get(i), Generation::new);
        }
        return new Generations(joined);
    }

    /**
     * Records the time before it ends the generation. Otherwise a thread could get the next generation, see no
     * eviction, and store an old value under it.
     */
    void evictGroup(String group) {
        stamp(group, "");
        generations.asMap().computeIfPresent(group, (unused, generation) -> {
            generation.ended = true;
            return null;
        });
    }

    void stamp(String cache, Object key) {
        stamps.accumulateAndGet(bucket(cache, key), time.now(), Math::max);
    }

    boolean mayHaveEvicted(String cache, Object key, List<String> groups, long since) {
        if (stamps.get(bucket(cache, key)) >= since) {
            return true;
        }
        for (String group : groups) {
            if (stamps.get(bucket(group, "")) >= since) {
                return true;
            }
        }
        return false;
    }

    private static int bucket(String name, Object key) {
        return Math.floorMod(31 * name.hashCode() + key.hashCode(), BUCKETS);
    }
}
