package io.stampede.benchmarks.app;

import com.github.benmanes.caffeine.cache.LoadingCache;
import io.stampede.StampedeEvict;
import io.stampede.StampedeSafe;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.Cacheable;

/** The service that is measured, in each way of caching it. */
public interface Catalog {

    String CACHE = "products";

    Product find(long id);

    void evict(long id);

    class Safe implements Catalog {

        final Source source;

        Safe(Source source) {
            this.source = source;
        }

        @Override
        @StampedeSafe(name = CACHE, ttl = "${catalog.ttl}")
        public Product find(long id) {
            return source.load(id);
        }

        @Override
        @StampedeEvict(name = CACHE)
        public void evict(long id) {}
    }

    class SafeByExpression extends Safe {

        SafeByExpression(Source source) {
            super(source);
        }

        @Override
        @StampedeSafe(name = CACHE, key = "#id", ttl = "${catalog.ttl}")
        public Product find(long id) {
            return source.load(id);
        }
    }

    class Plain implements Catalog {

        final Source source;

        Plain(Source source) {
            this.source = source;
        }

        @Override
        @Cacheable(CACHE)
        public Product find(long id) {
            return source.load(id);
        }

        @Override
        @CacheEvict(CACHE)
        public void evict(long id) {}
    }

    class Sync extends Plain {

        Sync(Source source) {
            super(source);
        }

        @Override
        @Cacheable(cacheNames = CACHE, sync = true)
        public Product find(long id) {
            return source.load(id);
        }
    }

    class SyncByExpression extends Plain {

        SyncByExpression(Source source) {
            super(source);
        }

        @Override
        @Cacheable(cacheNames = CACHE, key = "#id", sync = true)
        public Product find(long id) {
            return source.load(id);
        }
    }

    /** Caffeine refreshes only through a loader of its own, so no annotation is involved. */
    class Loading implements Catalog {

        private final LoadingCache<Long, Product> cache;

        Loading(LoadingCache<Long, Product> cache) {
            this.cache = cache;
        }

        @Override
        public Product find(long id) {
            return cache.get(id);
        }

        @Override
        public void evict(long id) {
            cache.invalidate(id);
        }
    }
}
