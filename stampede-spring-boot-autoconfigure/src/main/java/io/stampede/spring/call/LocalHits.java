package io.stampede.spring.call;

import io.stampede.core.cache.Transaction;
import io.stampede.core.cache.TypedCache;
import io.stampede.core.load.LoadContext;
import io.stampede.core.store.Entry;
import io.stampede.objects.key.Keys;
import io.stampede.spring.call.KeyedCall.Item;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The first step of a read: the values that this process can serve at once, and the items that are left for the engine.
 * Taking that step counts the hits, so each read takes it once.
 */
final class LocalHits {

    /** An item without a value, and the position of its key among the missing ones. */
    private record Gap(int item, int missing) {}

    private final KeyedCall call;
    private final @Nullable Transaction transaction;
    private final @Nullable LoadContext parent;
    private final boolean refreshes;
    private final @Nullable Object[] values;
    private final List<Item> missing = new ArrayList<>();
    private final List<Gap> gaps = new ArrayList<>();

    /** @param parent the load from which the call is made, if there is one */
    LocalHits(KeyedCall call, @Nullable Transaction transaction, @Nullable LoadContext parent) {
        this.call = call;
        this.transaction = transaction;
        this.parent = parent;
        refreshes = call.beginsRefresh();
        @Nullable Entry[] entries = entries();
        values = new Object[entries.length];
        Map<Object, Integer> positions = new HashMap<>();
        for (int i = 0; i < entries.length; i++) {
            Entry entry = entries[i];
            Object value = entry == null ? null : entry.value();
            if (entry != null && call.method().couldReturn(value)) {
                values[i] = value;
            } else {
                addGap(i, positions);
            }
        }
    }

    private @Nullable Entry[] entries() {
        Object[] keys = call.keys();
        // A hit knows only of this thread's load, and a publisher's parent comes from the Reactor context.
        if (refreshes || call.method().triesHitFirst() || (parent != null && parent != LoadContext.current())) {
            return new Entry[keys.length];
        }
        TypedCache typedCache = call.method().typedCache();
        return typedCache.hits(parent == null ? keys : withoutKeysOf(parent, typedCache, keys), transaction);
    }

    /** Puts null in place of each key that this load, or one around it, is loading. */
    private static @Nullable Object[] withoutKeysOf(LoadContext load, TypedCache typedCache, Object[] keys) {
        @Nullable Object[] others = new Object[keys.length];
        for (int i = 0; i < keys.length; i++) {
            others[i] = load.isLoading(typedCache, keys[i]) ? null : keys[i];
        }
        return others;
    }

    /** A key that a batch repeats is loaded once. Ids that cannot be keys are not known to be the same. */
    private void addGap(int position, Map<Object, Integer> positions) {
        Item item = call.item(position);
        Integer known = call.method().isBatch() && !Keys.isUnusable(item.key())
                ? positions.putIfAbsent(item.key(), missing.size())
                : null;
        gaps.add(new Gap(position, known == null ? missing.size() : known));
        if (known == null) {
            missing.add(item);
        }
    }

    /** The items that the engine must find, each key once. */
    List<Item> missing() {
        return missing;
    }

    /** Builds the caller's result, given the value of each {@linkplain #missing missing} item. */
    @Nullable
    Object resultWith(List<@Nullable Object> found) {
        for (Gap gap : gaps) {
            values[gap.item] = found.get(gap.missing);
        }
        return call.assemble(Arrays.asList(values));
    }

    KeyedCall call() {
        return call;
    }

    @Nullable
    Transaction transaction() {
        return transaction;
    }

    @Nullable
    LoadContext parent() {
        return parent;
    }

    /** Whether the read loads anew, because {@code Stampede.refresh} made the call. */
    boolean refreshes() {
        return refreshes;
    }
}
