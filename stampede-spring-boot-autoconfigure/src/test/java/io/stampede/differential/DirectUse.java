package io.stampede.differential;

import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.cache.interceptor.SimpleKey;
import org.springframework.cache.interceptor.SimpleKeyGenerator;

/** Every operation of {@link Cache}. Where its contract allows several answers, they are made into one. */
class DirectUse extends Bean {

    @Autowired
    private CacheManager manager;

    public String get(String id) {
        return show(cache().get(key(id)));
    }

    public String getOfTwo(String id, String other) {
        return show(cache().get(new SimpleKey(id, other)));
    }

    public String getAsType(String id) {
        return cache().get(key(id), String.class);
    }

    public Integer getAsWrongType(String id) {
        return cache().get(key(id), Integer.class);
    }

    /** A cache that refuses to store the value may wrap its exception as it wraps the loader's. */
    public String getOrLoad(String id) {
        try {
            return cache().get(key(id), source::read);
        } catch (Cache.ValueRetrievalException e) {
            throw e.getCause() instanceof IllegalArgumentException refused ? refused : e;
        }
    }

    public String retrieve(String id) {
        CompletableFuture<?> found = cache().retrieve(key(id));
        Object value = found == null ? null : found.join();
        return value == null || value instanceof Cache.ValueWrapper ? show((Cache.ValueWrapper) value) : "has " + value;
    }

    public CompletableFuture<String> retrieveOrLoad(String id) {
        return cache().retrieve(key(id), source::future);
    }

    public void putDirectly(String id) throws IOException {
        cache().put(key(id), source.read());
    }

    public void putEmptyKey() throws IOException {
        cache().put(SimpleKey.EMPTY, source.read());
    }

    public String putIfAbsent(String id) throws IOException {
        return show(cache().putIfAbsent(key(id), source.read()));
    }

    public void evictDirectly(String id) {
        cache().evict(key(id));
    }

    public void evictOfTwo(String id, String other) {
        cache().evict(new SimpleKey(id, other));
    }

    /** A cache may always answer false, here and in {@link #invalidate}. */
    public void evictIfPresent(String id) {
        cache().evictIfPresent(key(id));
    }

    public void clear() {
        cache().clear();
    }

    public void invalidate() {
        cache().invalidate();
    }

    public String name() {
        return cache().getName() + manager.getCacheNames().contains("a");
    }

    private Cache cache() {
        return manager.getCache("a");
    }

    private static Object key(String id) {
        return SimpleKeyGenerator.generateKey(id);
    }

    private static String show(Cache.ValueWrapper found) {
        return found == null ? "absent" : "has " + found.get();
    }
}
