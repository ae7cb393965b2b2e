package io.stampede.local;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.stampede.concurrent.Time;
import io.stampede.store.Validity;
import java.util.List;
import java.util.concurrent.atomic.AtomicLongArray;

/**
 * What this process remembers of evictions, in bounded space.
 *
 * <p>Each group in use has a generation, which its entries point to. Dropping the group ends the generation, in constant
 * time. Besides, every eviction stamps one of a fixed number of buckets with its time, which tells a load that began
 * before it could get a ticket whether it may have missed one. Keys that share a bucket only cost each other a store.
 */
final class EvictionFence {

    private static final int BUCKETS = 4096;

    private static final class Generation {
        volatile boolean ended;
    }

    /** Holds while all of some groups' generations last. */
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
        return new Generations(groups.stream()
                .map(group -> generations.get(group, unused -> new Generation()))
                .toArray(Generation[]::new));
    }

    /** Stamps first, so that whoever gets the next generation also sees the stamp. */
    void drop(String group) {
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
