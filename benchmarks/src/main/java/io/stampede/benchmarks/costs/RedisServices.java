package io.stampede.benchmarks.costs;

import io.stampede.StampedeBatch;
import io.stampede.StampedeSafe;
import io.stampede.benchmarks.app.OrderLine;
import io.stampede.benchmarks.app.Product;
import io.stampede.benchmarks.app.Source;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.springframework.cache.annotation.Cacheable;

/** The methods that {@link RedisCalls} measures beside the catalog's, in each way of caching them. */
interface RedisServices {

    int LINES = 200;
    int BATCH = 100;

    /** Stampede's settings for these caches. The peer keeps nothing in the process. */
    List<String> PROPERTIES = List.of(
            "stampede.caches.many.maximum-size=1000",
            "stampede.caches.remote.near-cache=false",
            "stampede.caches.remote-lines.near-cache=false");

    List<OrderLine> lines(long id);

    Product tagged(long id);

    Product oneOfMany(long id);

    Product remote(long id);

    List<OrderLine> remoteLines(long id);

    private static List<OrderLine> loadLines(Source source, long id) {
        String name = source.load(id).name();
        List<OrderLine> lines = new ArrayList<>();
        for (int i = 0; i < LINES; i++) {
            OrderLine line = new OrderLine();
            line.setSku(name + "-" + i);
            line.setQuantity(i);
            line.setPrice(BigDecimal.valueOf(1999L + i, 2));
            lines.add(line);
        }
        return lines;
    }

    class SafeServices implements RedisServices {

        private final Source source;

        SafeServices(Source source) {
            this.source = source;
        }

        @Override
        @StampedeSafe(name = "lines", ttl = "${catalog.ttl}")
        public List<OrderLine> lines(long id) {
            return loadLines(source, id);
        }

        @Override
        @StampedeSafe(name = "tagged", ttl = "${catalog.ttl}", tags = "'shelf:' + #id % 100")
        public Product tagged(long id) {
            return source.load(id);
        }

        @StampedeBatch
        @StampedeSafe(name = "batches", ttl = "${catalog.ttl}")
        public Map<Long, Product> batch(List<Long> ids) {
            Map<Long, Product> products = new HashMap<>();
            ids.forEach(id -> products.put(id, source.load(id)));
            return products;
        }

        @Override
        @StampedeSafe(name = "many", ttl = "${catalog.ttl}")
        public Product oneOfMany(long id) {
            return source.load(id);
        }

        @Override
        @StampedeSafe(name = "remote", ttl = "${catalog.ttl}")
        public Product remote(long id) {
            return source.load(id);
        }

        @Override
        @StampedeSafe(name = "remote-lines", ttl = "${catalog.ttl}")
        public List<OrderLine> remoteLines(long id) {
            return loadLines(source, id);
        }
    }

    class PlainServices implements RedisServices {

        private final Source source;

        PlainServices(Source source) {
            this.source = source;
        }

        @Override
        @Cacheable("lines")
        public List<OrderLine> lines(long id) {
            return loadLines(source, id);
        }

        @Override
        @Cacheable("tagged")
        public Product tagged(long id) {
            return source.load(id);
        }

        @Cacheable("batches")
        public Product oneOfBatch(long id) {
            return source.load(id);
        }

        @Override
        @Cacheable("many")
        public Product oneOfMany(long id) {
            return source.load(id);
        }

        @Override
        @Cacheable("remote")
        public Product remote(long id) {
            return source.load(id);
        }

        @Override
        @Cacheable("remote-lines")
        public List<OrderLine> remoteLines(long id) {
            return loadLines(source, id);
        }
    }
}
