package io.stampede.facade;

import io.stampede.Stampede;
import io.stampede.StampedeCache;
import io.stampede.bootstrap.CachedMethodRegistry;
import io.stampede.engine.CacheWrite;
import io.stampede.engine.NamedCache;
import io.stampede.intercept.InterceptorContext;
import io.stampede.policy.Setting;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** The {@link Stampede} bean. */
public final class DefaultStampede implements Stampede {

    private final CachedMethodRegistry registry;
    private final InterceptorContext interceptorContext;

    public DefaultStampede(CachedMethodRegistry registry) {
        this.registry = registry;
        interceptorContext = registry.interceptorContext();
    }

    @Override
    public StampedeCache cache(String name) {
        NamedCache cache = registry.find(name);
        if (cache == null) {
            throw new IllegalArgumentException("There is no cache '" + name + "'. Use one of " + cacheNames()
                    + ", or set " + Setting.path("caches", name) + ".programmatic=true.");
        }
        return new DefaultCache(cache, interceptorContext);
    }

    @Override
    public Set<String> cacheNames() {
        return Collections.unmodifiableSet(new LinkedHashSet<>(
                registry.caches().stream().map(NamedCache::name).toList()));
    }

    @Override
    public void evictTag(String tag) {
        registry.reachTags();
        interceptorContext
                .transactions()
                .applyOrDefer(CacheWrite.evictTags(interceptorContext.scopes().current(), List.of(tag)));
    }

    @Override
    public void clearAll() {
        String scope = interceptorContext.scopes().current();
        interceptorContext
                .transactions()
                .applyOrDefer(registry.caches().stream()
                        .map(cache -> CacheWrite.clear(cache, scope))
                        .toList());
    }
}
