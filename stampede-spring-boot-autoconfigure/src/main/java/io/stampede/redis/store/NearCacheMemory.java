package io.stampede.redis.store;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.stampede.store.Entry;
import io.stampede.store.KeyState;
import org.jspecify.annotations.Nullable;

/** Bounds the encoded bytes that all caches together keep in this process. A slot over the bound keeps its counts. */
public final class NearCacheMemory {

    /** Weak, because a slot that its store has dropped is no longer a charge. */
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
            keyState.replace(entry, new Entry(null, entry.lifetime(), new Validities.Remembered(entry.validity())));
        }
    }
}
