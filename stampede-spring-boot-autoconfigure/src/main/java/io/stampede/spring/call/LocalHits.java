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

    /** Stands among the values for one that is missing, and holds the position of its key among the missing ones. */
    private record Gap(int missing) {}

    private final KeyedCall call;
    private final @Nullable Transaction transaction;
    private final @Nullable LoadContext parent;
    private final boolean refreshes;
    private final @Nullable Object[] values;
    private List<Item> missing = List.of();

    /** @param parent the load from which the call is made, if there is one */
    LocalHits(KeyedCall call, @Nullable Transaction transaction, @Nullable LoadContext parent) {
        this.call = call;
        this.transaction = transaction;
        this.parent = parent;
        refreshes = call.beginsRefresh();
        @Nullable Entry[] entries = entries();
        values = new Object[entries.length];
        Map<Object, Gap> gaps = new HashMap<>();
        for (int i = 0; i < entries.length; i++) {
            Entry entry = entries[i];
            Object value = entry == null ? null : entry.value();
            values[i] = entry != null && call.method().couldReturn(value) ? value : gapFor(call.item(i), gaps);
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
    private Gap gapFor(Item item, Map<Object, Gap> gaps) {
        Gap gap = new Gap(missing.size());
        Gap known = values.length > 1 && !Keys.isUnusable(item.key()) ? gaps.putIfAbsent(item.key(), gap) : null;
        if (known != null) {
            return known;
        }
        missing = missing.isEmpty() ? new ArrayList<>(1) : missing;
        missing.add(item);
        return gap;
    }

    /** The items that the engine must find, each key once. */
    List<Item> missing() {
        return missing;
    }

    /** Builds the caller's result, given the value of each {@linkplain #missing missing} item. */
    @Nullable
    Object resultWith(List<@Nullable Object> found) {
        for (int i = 0; !found.isEmpty() && i < values.length; i++) {
            if (values[i] instanceof Gap gap) {
                values[i] = found.get(gap.missing);
            }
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
