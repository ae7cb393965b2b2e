package io.stampede.benchmarks.costs;

import io.stampede.benchmarks.app.Catalog;
import io.stampede.benchmarks.app.Clock;
import io.stampede.benchmarks.app.Contender;
import io.stampede.benchmarks.app.Fleet;
import io.stampede.benchmarks.app.Node;
import io.stampede.benchmarks.app.Product;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.LongStream;

/** One contender's nodes in {@link RedisCalls}, with the count of their loads. The first node makes the timed calls. */
final class RedisSide implements AutoCloseable {

    private final Contender contender;
    private final List<String> properties;
    private final List<Node> nodes = new ArrayList<>();
    private final LongAdder loads = new LongAdder();

    final Catalog catalog;
    final RedisServices services;

    RedisSide(Contender contender, List<String> properties) {
        this.contender = contender;
        this.properties = properties;
        growTo(1);
        catalog = nodes.get(0).catalog();
        services = nodes.get(0).context().getBean(RedisServices.class);
    }

    void growTo(int size) {
        if (nodes.size() >= size) {
            return;
        }
        Class<?> more = contender.isStampede() ? RedisServices.SafeServices.class : RedisServices.PlainServices.class;
        while (nodes.size() < size) {
            nodes.add(Node.start(contender, this::load, properties, more));
        }
        if (contender.isStampede()) {
            Clock.sleep(Fleet.SETTLING);
        }
    }

    private Product load(long id) {
        loads.increment();
        return Product.of(id, 0);
    }

    /** Spring has no batches, so the peer makes a call for each key. */
    void findBatch(long number) {
        LongStream ids = LongStream.range(number * RedisServices.BATCH, (number + 1) * RedisServices.BATCH);
        if (services instanceof RedisServices.SafeServices safe) {
            safe.batch(ids.boxed().toList());
        } else {
            ids.forEach(((RedisServices.PlainServices) services)::oneOfBatch);
        }
    }

    void findOnEveryNode(long id) {
        nodes.forEach(node -> node.catalog().find(id));
    }

    long loads() {
        return loads.sum();
    }

    @Override
    public void close() {
        nodes.forEach(Node::close);
    }
}
