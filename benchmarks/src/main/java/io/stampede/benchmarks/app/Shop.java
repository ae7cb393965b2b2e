package io.stampede.benchmarks.app;

import io.stampede.StampedeSafe;
import java.util.List;
import java.util.UUID;
import org.springframework.cache.annotation.Cacheable;

/** A service with the other kinds of values and keys that are measured. Each subclass is one way of caching it. */
public abstract class Shop {

    /** A key that is a record. */
    public record Query(String region, long id) {}

    private final Source source;

    Shop(Source source) {
        this.source = source;
    }

    /** The subclass that caches the way the contender's catalog does. */
    public static Class<? extends Shop> of(Contender contender) {
        if (contender.isStampede()) {
            return Safe.class;
        }
        return contender.beans().contains(Catalog.Sync.class) ? Sync.class : Plain.class;
    }

    public Order order(long id) {
        return Order.of(source.load(id).id());
    }

    public List<Order> orders(long id) {
        return Order.fifty(source.load(id).id());
    }

    public Product byTwo(String region, long id) {
        return source.load(id);
    }

    public Product byRecord(Query query) {
        return source.load(query.id());
    }

    public Product byUuid(UUID id) {
        return source.load(id.getLeastSignificantBits());
    }

    /** Cached by Stampede. */
    public static class Safe extends Shop {

        Safe(Source source) {
            super(source);
        }

        @Override
        @StampedeSafe(name = "order", ttl = "${catalog.ttl}")
        public Order order(long id) {
            return super.order(id);
        }

        @Override
        @StampedeSafe(name = "orders", ttl = "${catalog.ttl}")
        public List<Order> orders(long id) {
            return super.orders(id);
        }

        @Override
        @StampedeSafe(name = "byTwo", ttl = "${catalog.ttl}")
        public Product byTwo(String region, long id) {
            return super.byTwo(region, id);
        }

        @Override
        @StampedeSafe(name = "byRecord", ttl = "${catalog.ttl}")
        public Product byRecord(Query query) {
            return super.byRecord(query);
        }

        @Override
        @StampedeSafe(name = "byUuid", ttl = "${catalog.ttl}")
        public Product byUuid(UUID id) {
            return super.byUuid(id);
        }
    }

    /** Cached by Spring. */
    public static class Plain extends Shop {

        Plain(Source source) {
            super(source);
        }

        @Override
        @Cacheable("order")
        public Order order(long id) {
            return super.order(id);
        }

        @Override
        @Cacheable("orders")
        public List<Order> orders(long id) {
            return super.orders(id);
        }

        @Override
        @Cacheable("byTwo")
        public Product byTwo(String region, long id) {
            return super.byTwo(region, id);
        }

        @Override
        @Cacheable("byRecord")
        public Product byRecord(Query query) {
            return super.byRecord(query);
        }

        @Override
        @Cacheable("byUuid")
        public Product byUuid(UUID id) {
            return super.byUuid(id);
        }
    }

    /** Cached by Spring, with one load of a key at a time. */
    public static class Sync extends Shop {

        Sync(Source source) {
            super(source);
        }

        @Override
        @Cacheable(cacheNames = "order", sync = true)
        public Order order(long id) {
            return super.order(id);
        }

        @Override
        @Cacheable(cacheNames = "orders", sync = true)
        public List<Order> orders(long id) {
            return super.orders(id);
        }

        @Override
        @Cacheable(cacheNames = "byTwo", sync = true)
        public Product byTwo(String region, long id) {
            return super.byTwo(region, id);
        }

        @Override
        @Cacheable(cacheNames = "byRecord", sync = true)
        public Product byRecord(Query query) {
            return super.byRecord(query);
        }

        @Override
        @Cacheable(cacheNames = "byUuid", sync = true)
        public Product byUuid(UUID id) {
            return super.byUuid(id);
        }
    }
}
