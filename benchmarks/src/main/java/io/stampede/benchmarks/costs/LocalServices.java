package io.stampede.benchmarks.costs;

import io.stampede.StampedeBatch;
import io.stampede.StampedeEvict;
import io.stampede.StampedeSafe;
import io.stampede.benchmarks.app.Order;
import io.stampede.benchmarks.app.Product;
import io.stampede.benchmarks.app.Source;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.Cacheable;

/** The methods that {@link LocalMisses} calls, as Stampede caches them and as Spring does. */
final class LocalServices {

    private LocalServices() {}

    /** Gives a list that was built beforehand, so that its load takes no time. */
    interface Lists {
        List<Order> next();
    }

    interface Service {

        Product tagged(long id);

        CompletableFuture<Product> future(long id);

        List<Order> list(long id, Lists lists);

        Product evictable(long id);

        void evict(long id);
    }

    static Map<Long, Product> loadAll(Source source, Collection<? extends Long> ids) {
        Map<Long, Product> products = new HashMap<>();
        ids.forEach(id -> products.put(id, source.load(id)));
        return products;
    }

    static class Safe implements Service {

        private final Source source;

        Safe(Source source) {
            this.source = source;
        }

        @Override
        @StampedeSafe(name = "tagged", ttl = "${catalog.ttl}", tags = "'shelf:' + #id % 100")
        public Product tagged(long id) {
            return source.load(id);
        }

        @Override
        @StampedeSafe(name = "futures", ttl = "${catalog.ttl}")
        public CompletableFuture<Product> future(long id) {
            return CompletableFuture.completedFuture(source.load(id));
        }

        @Override
        @StampedeSafe(name = "lists", key = "#id", ttl = "${catalog.ttl}")
        public List<Order> list(long id, Lists lists) {
            source.load(id);
            return lists.next();
        }

        @StampedeBatch
        @StampedeSafe(name = "batches", ttl = "${catalog.ttl}")
        public Map<Long, Product> batch(List<Long> ids) {
            return loadAll(source, ids);
        }

        @Override
        @StampedeSafe(name = "evictable", ttl = "${catalog.ttl}")
        public Product evictable(long id) {
            return source.load(id);
        }

        @Override
        @StampedeEvict(name = "evictable")
        public void evict(long id) {}
    }

    static class Plain implements Service {

        private final Source source;

        Plain(Source source) {
            this.source = source;
        }

        @Override
        @Cacheable("tagged")
        public Product tagged(long id) {
            return source.load(id);
        }

        @Override
        @Cacheable("futures")
        public CompletableFuture<Product> future(long id) {
            return CompletableFuture.completedFuture(source.load(id));
        }

        @Override
        @Cacheable(cacheNames = "lists", key = "#id")
        public List<Order> list(long id, Lists lists) {
            source.load(id);
            return lists.next();
        }

        @Override
        @Cacheable("evictable")
        public Product evictable(long id) {
            return source.load(id);
        }

        @Override
        @CacheEvict("evictable")
        public void evict(long id) {}
    }
}
