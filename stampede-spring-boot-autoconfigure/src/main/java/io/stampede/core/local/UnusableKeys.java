package io.stampede.core.local;

import io.stampede.core.concurrent.Time;
import io.stampede.core.store.Entry;
import io.stampede.core.store.KeyState;
import java.util.Collections;
import java.util.Iterator;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Searches a full table for a key that has nothing to serve, so that a new key can take its place. Caffeine knows nothing of
 * our evictions and expiries, and would prefer such a key to the new one if it had been read more often.
 *
 * <p>The search goes round the table. Each new key pays for a look at one more key, and each find for many. So a table of
 * live entries costs little, and a cleared one makes room for every new key. The monitor covers all mutable fields.
 */
final class UnusableKeys {

    /** A search begins only when so many looks are paid for, since they then share one reading of the clock. */
    private static final int FEWEST_LOOKS = 16;

    private static final int LOOKS_PER_FIND = 64;
    private static final int MOST_LOOKS = 1024;

    private final Map<Object, KeyState> table;
    private final long staleWindow;
    private final Time time;

    private Iterator<Map.Entry<Object, KeyState>> pass = Collections.emptyIterator();
    private int looks = FEWEST_LOOKS;

    UnusableKeys(Map<Object, KeyState> table, long staleWindow, Time time) {
        this.table = table;
        this.staleWindow = staleWindow;
        this.time = time;
    }

    /** Call this once for each new key. It returns null if it has found none within the looks that are paid for. */
    synchronized Map.@Nullable Entry<Object, KeyState> find() {
        if (++looks < FEWEST_LOOKS) {
            return null;
        }
        for (long now = time.now(); looks > 0; looks--) {
            pass = pass.hasNext() ? pass : table.entrySet().iterator();
            Map.Entry<Object, KeyState> next = pass.hasNext() ? pass.next() : null;
            if (next == null || isUnusable(next.getValue(), now)) {
                looks = Math.min(MOST_LOOKS, looks + LOOKS_PER_FIND);
                return next;
            }
        }
        return null;
    }

    /** A key that has no entry yet is probably being read or loaded. */
    private boolean isUnusable(KeyState keyState, long now) {
        Entry entry = keyState.entry();
        return entry == null ? keyState.isLeftByEviction() : !entry.isUsable(staleWindow, now);
    }
}
