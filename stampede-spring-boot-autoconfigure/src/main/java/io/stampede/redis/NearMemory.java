package io.stampede.redis;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.stampede.engine.Entry;
import io.stampede.engine.Slot;
import org.jspecify.annotations.Nullable;

/** Bounds the encoded bytes that all caches together keep in this process. A slot over the bound keeps its counts. */
final class NearMemory {

    /** Weak, because a slot that its store has dropped is no longer a charge. */
    private final Cache<Slot, Integer> charges;

    NearMemory(long bytes) {
        charges = Caffeine.newBuilder()
                .weakKeys()
                .maximumWeight(bytes)
                .<Slot, Integer>weigher((slot, weight) -> weight)
                .evictionListener((slot, weight, cause) -> forgetValue(slot))
                .executor(Runnable::run)
                .build();
    }

    void charge(@Nullable Slot slot, int bytes) {
        if (slot != null) {
            charges.put(slot, bytes);
        }
    }

    private static void forgetValue(@Nullable Slot slot) {
        Entry entry = slot == null ? null : slot.entry();
        if (slot != null && entry != null) {
            slot.replace(entry, new Entry(null, entry.lifetime(), new Guards.Remembered(entry.guard())));
        }
    }
}
