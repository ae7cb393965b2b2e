package io.stampede.redis.store;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.stampede.store.Entry;
import io.stampede.store.KeyState;
import org.jspecify.annotations.Nullable;

/**
 * Bounds the encoded bytes that all Redis caches together keep in this process. A key whose value is dropped to make
 * room keeps its counts and its timing.
 */
public final class NearCacheMemory {

    /** The keys are weak, so that a key state stops counting once its store has dropped it. */
    private final Cache<KeyState, Integer> charges;

    public NearCacheMemory(long bytes) {
        charges = Caffeine.newBuilder()
                .weakKeys()
                .maximumWeight(bytes)
                .<KeyState, Integer>weigher((keyState, weight) -> weight)
                .evictionListener((keyState, weight, cause) -> forgetValue(keyState))
                .executor(Runnable::run)
                .build();
    }

    void charge(@Nullable KeyState keyState, int bytes) {
        if (keyState != null) {
            charges.put(keyState, bytes);
        }
    }

    private static void forgetValue(@Nullable KeyState keyState) {
        Entry entry = keyState == null ? null : keyState.entry();
        if (keyState != null && entry != null) {
            keyState.replace(entry, new Entry(null, entry.lifetime(), new Validities.TimingOnly(entry.validity())));
        }
    }
}
