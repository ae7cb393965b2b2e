package io.stampede.spring.cache;

import io.stampede.Stampede;
import io.stampede.StampedeCache;
import io.stampede.core.cache.CacheWrite;
import io.stampede.core.cache.NamedCache;
import io.stampede.core.policy.Setting;
import io.stampede.spring.adopt.Adoption;
import io.stampede.spring.call.CurrentCaller;
import io.stampede.spring.call.RefreshBlock;
import io.stampede.spring.method.CacheLookup;
import java.time.Duration;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The {@link Stampede} bean. It is not final, so that an application's aspect can have it proxied. */
public class DefaultStampede implements Stampede {

    private final CacheLookup caches;
    private final Adoption adoption;
    private final CurrentCaller caller;

    public DefaultStampede(CacheLookup caches, Adoption adoption, CurrentCaller caller) {
        this.caches = caches;
        this.adoption = adoption;
        this.caller = caller;
    }

    @Override
    public StampedeCache cache(String name) {
        DefaultCache own = find(name);
        StampedeCache cache = own != null ? own : adoption.stampedeCache(name);
        if (cache == null) {
            throw new IllegalArgumentException("There is no cache '" + name + "'. Use one of " + cacheNames()
                    + ", or set " + Setting.path("caches", name) + ".programmatic=true.");
        }
        return cache;
    }

    /** The cache of this name whose values Stampede holds itself. */
    @Nullable
    DefaultCache find(String name) {
        NamedCache cache = caches.find(name);
        return cache == null || cache.policy().adopted() ? null : new DefaultCache(cache, caller);
    }

    @Override
    public Set<String> cacheNames() {
        return Collections.unmodifiableSet(
                new LinkedHashSet<>(caches.all().stream().map(NamedCache::name).toList()));
    }

    List<String> ownCacheNames() {
        return caches.all().stream()
                .filter(cache -> !cache.policy().adopted())
                .map(NamedCache::name)
                .toList();
    }

    @Override
    public void evictTag(String tag) {
        caches.prepareTagEvictions();
        caller.transactions().applyOrDefer(CacheWrite.evictTags(caller.scopes().current(), List.of(tag)));
    }

    @Override
    public void refresh(Runnable calls) {
        RefreshBlock.run(calls);
    }

    @Override
    public void refresh(Duration minimumAge, Runnable calls) {
        RefreshBlock.run(minimumAge, caller.transactions().now(), calls);
    }

    @Override
    public void clearAll() {
        String scope = caller.scopes().current();
        caller.transactions()
                .applyOrDefer(caches.all().stream()
                        .map(cache -> CacheWrite.clear(cache, scope))
                        .toList());
    }
}
