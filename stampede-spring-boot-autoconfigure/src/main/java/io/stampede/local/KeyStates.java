package io.stampede.local;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.stampede.concurrent.Time;
import io.stampede.policy.Policy;
import io.stampede.store.Count;
import io.stampede.store.Counts;
import io.stampede.store.Entry;
import io.stampede.store.KeyState;
import java.time.Duration;
import java.util.Collections;
import java.util.Iterator;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The bounded table of a store's slots. Caffeine bounds it by size alone, since its expiry would cost every hit a second
 * look at the clock; a slow sweep frees what has expired.
 */
final class KeyStates {

    private static final long BETWEEN_PASSES = Duration.ofSeconds(30).toNanos();

    private final Cache<Object, KeyState> table;
    private final Time time;
    private final long maximumSize;
    private final long staleWindow;

    // Only the sweeping thread touches these.
    private Iterator<Map.Entry<Object, KeyState>> pass = Collections.emptyIterator();
    private long nextPass;

    KeyStates(Policy policy, Counts counts, Time time) {
        this.time = time;
        maximumSize = policy.maximumSize();
        staleWindow = policy.longestStaleWindow().toNanos();
        nextPass = time.now() + BETWEEN_PASSES;
        table = Caffeine.newBuilder()
                .maximumSize(maximumSize)
                .<Object, KeyState>evictionListener((key, keyState, cause) -> {
                    if (keyState != null && isOfUse(keyState.entry(), 0)) {
                        counts.add(Count.EVICTED_FOR_SIZE);
                    }
                })
                .build();
    }

    @Nullable
    KeyState find(Object key) {
        return table.getIfPresent(key);
    }

    /** The same without counting as a use, which would keep the slot in the table at another's expense. */
    @Nullable
    KeyState findQuietly(Object key) {
        return table.policy().getIfPresentQuietly(key);
    }

    KeyState get(Object key) {
        KeyState keyState = table.get(key, unused -> new KeyState());
        // Caffeine keeps its books on another thread, which spares hits. The bound must not wait for that.
        if (table.estimatedSize() > maximumSize) {
            table.cleanUp();
        }
        return keyState;
    }

    long size() {
        return table.estimatedSize();
    }

    Map<Object, KeyState> view() {
        return Collections.unmodifiableMap(table.asMap());
    }

    /**
     * Goes on with the present pass for at most so many slots, and answers how many are left of that allowance. A slot
     * that two passes in a row find of no use is dropped, with its counts.
     */
    int sweep(int most) {
        if (!pass.hasNext() && time.now() >= nextPass) {
            pass = table.asMap().entrySet().iterator();
            nextPass = time.now() + BETWEEN_PASSES;
        }
        int left = most;
        for (; left > 0 && pass.hasNext(); left--) {
            Map.Entry<Object, KeyState> next = pass.next();
            if (!isOfUse(next.getValue().entry(), staleWindow)
                    && next.getValue().staysIdle()) {
                table.asMap().remove(next.getKey(), next.getValue());
            }
        }
        return left;
    }

    private boolean isOfUse(@Nullable Entry entry, long window) {
        return entry != null && entry.validity().isNotEvicted() && entry.isWithin(window, time.now());
    }
}
