package io.stampede.benchmarks.costs;

import io.stampede.Refresh;
import io.stampede.StampedeBatch;
import io.stampede.StampedeSafe;
import io.stampede.benchmarks.app.Product;
import io.stampede.benchmarks.app.Source;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.annotation.Cacheable;
import reactor.core.publisher.Mono;

/** The methods that {@link LocalHitTime} calls. Each subclass is one way of caching them. */
abstract class HitRows {

    enum Channel {
        WEB,
        APP
    }

    record Query(Channel channel, long id) {}

    /** A class that is no record, with a list in it. */
    static final class Filter {

        private final String region;
        private final List<Long> ids;

        Filter(String region, List<Long> ids) {
            this.region = region;
            this.ids = ids;
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Filter filter && region.equals(filter.region) && ids.equals(filter.ids);
        }

        @Override
        public int hashCode() {
            return Objects.hash(region, ids);
        }
    }

    private final Source source;

    HitRows(Source source) {
        this.source = source;
    }

    public Product byId(long id) {
        return source.load(id);
    }

    public Product tagged(long id) {
        return source.load(id);
    }

    public Product byTwo(String region, long id) {
        return source.load(id);
    }

    public Product byList(List<Long> ids) {
        return source.load(ids.get(0));
    }

    public Product byBean(Filter filter) {
        return source.load(filter.ids.get(0));
    }

    public Product byRecord(Query query) {
        return source.load(query.id());
    }

    public CompletableFuture<Product> future(long id) {
        return CompletableFuture.completedFuture(source.load(id));
    }

    public Mono<Product> mono(long id) {
        return Mono.fromCallable(() -> source.load(id));
    }

    public Mono<Product> monoInBackground(long id) {
        return Mono.fromCallable(() -> source.load(id));
    }

    /** Spring has no batches, so the peer calls this as the loader of Caffeine's {@code getAll}. */
    public Map<Long, Product> batch(Collection<Long> ids) {
        return ids.stream().collect(Collectors.toMap(id -> id, source::load));
    }

    /** Cached by Stampede. */
    static class ByStampede extends HitRows {

        ByStampede(Source source) {
            super(source);
        }

        @Override
        @StampedeSafe(name = "byId", ttl = "${catalog.ttl}")
        public Product byId(long id) {
            return super.byId(id);
        }

        @Override
        @StampedeSafe(name = "tagged", ttl = "${catalog.ttl}", tags = "'product:' + #id")
        public Product tagged(long id) {
            return super.tagged(id);
        }

        @Override
        @StampedeSafe(name = "byTwo", ttl = "${catalog.ttl}")
        public Product byTwo(String region, long id) {
            return super.byTwo(region, id);
        }

        @Override
        @StampedeSafe(name = "byList", ttl = "${catalog.ttl}")
        public Product byList(List<Long> ids) {
            return super.byList(ids);
        }

        @Override
        @StampedeSafe(name = "byBean", ttl = "${catalog.ttl}")
        public Product byBean(Filter filter) {
            return super.byBean(filter);
        }

        @Override
        @StampedeSafe(name = "byRecord", ttl = "${catalog.ttl}")
        public Product byRecord(Query query) {
            return super.byRecord(query);
        }

        @Override
        @StampedeSafe(name = "future", ttl = "${catalog.ttl}")
        public CompletableFuture<Product> future(long id) {
            return super.future(id);
        }

        @Override
        @StampedeSafe(name = "mono", ttl = "${catalog.ttl}")
        public Mono<Product> mono(long id) {
            return super.mono(id);
        }

        @Override
        @StampedeSafe(name = "background", ttl = "${catalog.ttl}", refresh = Refresh.BACKGROUND)
        public Mono<Product> monoInBackground(long id) {
            return super.monoInBackground(id);
        }

        @Override
        @StampedeBatch
        @StampedeSafe(name = "batch", ttl = "${catalog.ttl}")
        public Map<Long, Product> batch(Collection<Long> ids) {
            return super.batch(ids);
        }
    }

    /** Cached by Spring. */
    static class BySpring extends HitRows {

        BySpring(Source source) {
            super(source);
        }

        @Override
        @Cacheable(cacheNames = "byId", sync = true)
        public Product byId(long id) {
            return super.byId(id);
        }

        @Override
        @Cacheable(cacheNames = "tagged", sync = true)
        public Product tagged(long id) {
            return super.tagged(id);
        }

        @Override
        @Cacheable(cacheNames = "byTwo", sync = true)
        public Product byTwo(String region, long id) {
            return super.byTwo(region, id);
        }

        @Override
        @Cacheable(cacheNames = "byList", sync = true)
        public Product byList(List<Long> ids) {
            return super.byList(ids);
        }

        @Override
        @Cacheable(cacheNames = "byBean", sync = true)
        public Product byBean(Filter filter) {
            return super.byBean(filter);
        }

        @Override
        @Cacheable(cacheNames = "byRecord", sync = true)
        public Product byRecord(Query query) {
            return super.byRecord(query);
        }

        @Override
        @Cacheable(cacheNames = "future", sync = true)
        public CompletableFuture<Product> future(long id) {
            return super.future(id);
        }

        @Override
        @Cacheable(cacheNames = "background", sync = true)
        public Mono<Product> monoInBackground(long id) {
            return super.monoInBackground(id);
        }

        @Override
        @Cacheable(cacheNames = "mono", sync = true)
        public Mono<Product> mono(long id) {
            return super.mono(id);
        }
    }
}
