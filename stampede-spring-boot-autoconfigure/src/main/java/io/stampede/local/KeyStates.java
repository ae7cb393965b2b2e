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
 * The bounded table of one store's {@link KeyState}s. Caffeine bounds it by size alone, because Caffeine's expiry would
 * cost every hit a second reading of the clock. A slow sweep frees what has expired.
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

    /**
     * Like {@link #find}, but does not count as a use, which would keep this key in the table at the expense of
     * another.
     */
    @Nullable
    KeyState findQuietly(Object key) {
        return table.policy().getIfPresentQuietly(key);
    }

    KeyState get(Object key) {
        KeyState keyState = table.get(key, unused -> new KeyState());
        // Caffeine evicts on another thread, which keeps hits fast. If that thread falls behind, evict here, so that
        // the table stays within its bound.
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
     * Continues the current pass over the table for at most {@code most} keys, and returns how many of those it did not
     * need. A key that has no usable entry in two passes in a row is dropped, with its counts.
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
