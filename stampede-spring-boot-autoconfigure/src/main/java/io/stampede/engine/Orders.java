package io.stampede.engine;

import io.stampede.engine.Caches.Order;
import io.stampede.key.Groups;
import io.stampede.key.Keys;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Makes the orders for a caller in some scope. A cache that is not scoped ignores the scope. */
public final class Orders {

    private Orders() {}

    public static Order evict(NamedCache cache, @Nullable String scope, Object key) {
        return new Order(cache, new Change.Evict(cache.name(), Keys.scoped(within(cache, scope), key)));
    }

    public static Order expire(NamedCache cache, @Nullable String scope, Object key) {
        return new Order(cache, new Change.Expire(cache.name(), Keys.scoped(within(cache, scope), key)));
    }

    public static Order put(Shelf shelf, Address address, @Nullable Object value, @Nullable Long began) {
        return new Order(shelf.cache(), shelf.put(address, value, began));
    }

    public static Order clear(NamedCache cache, @Nullable String scope) {
        return new Order(cache, new Change.Drop(Groups.cache(cache.name(), within(cache, scope))));
    }

    public static List<Order> evictTags(@Nullable String scope, List<String> tags) {
        return Groups.ofTags(scope, tags).stream()
                .map(group -> new Order(null, new Change.Drop(group)))
                .toList();
    }

    private static @Nullable String within(NamedCache cache, @Nullable String scope) {
        return cache.policy().scoped() ? scope : null;
    }
}
