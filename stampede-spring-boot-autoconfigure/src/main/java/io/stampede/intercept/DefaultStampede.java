package io.stampede.intercept;

import io.stampede.Stampede;
import io.stampede.StampedeCache;
import io.stampede.engine.NamedCache;
import io.stampede.engine.Orders;
import io.stampede.policy.Setting;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** The {@link Stampede} bean. */
public final class DefaultStampede implements Stampede {

    private final Catalog catalog;
    private final Wiring wiring;

    public DefaultStampede(Catalog catalog) {
        this.catalog = catalog;
        wiring = catalog.wiring();
    }

    @Override
    public StampedeCache cache(String name) {
        NamedCache cache = catalog.find(name);
        if (cache == null) {
            throw new IllegalArgumentException("There is no cache '" + name + "'. Use one of " + cacheNames()
                    + ", or set " + Setting.path("caches", name) + ".programmatic=true.");
        }
        return new DefaultCache(cache, wiring);
    }

    @Override
    public Set<String> cacheNames() {
        return Collections.unmodifiableSet(new LinkedHashSet<>(
                catalog.caches().stream().map(NamedCache::name).toList()));
    }

    @Override
    public void evictTag(String tag) {
        catalog.reachTags();
        wiring.transactions().applyOrDefer(Orders.evictTags(wiring.scopes().current(), List.of(tag)));
    }

    @Override
    public void clearAll() {
        String scope = wiring.scopes().current();
        wiring.transactions()
                .applyOrDefer(catalog.caches().stream()
                        .map(cache -> Orders.clear(cache, scope))
                        .toList());
    }
}
