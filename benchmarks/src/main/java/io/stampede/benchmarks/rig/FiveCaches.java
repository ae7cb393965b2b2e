package io.stampede.benchmarks.rig;

import io.stampede.StampedeSafe;
import io.stampede.benchmarks.app.Fleet;
import io.stampede.benchmarks.app.Product;
import io.stampede.benchmarks.app.Source;
import java.util.List;
import java.util.function.LongConsumer;

/** Five caches that call one upstream, and do not know it. */
class FiveCaches {

    static final List<String> NAMES = List.of("first", "second", "third", "fourth", "fifth");
    static final int COUNT = NAMES.size();

    private final Source source;

    FiveCaches(Source source) {
        this.source = source;
    }

    /** Gives each cache a fifth of the keys. */
    static Burst.Reader reader(Fleet fleet) {
        return (node, key) -> {
            FiveCaches bean = fleet.node(node).context().getBean(FiveCaches.class);
            List<LongConsumer> caches = List.of(bean::first, bean::second, bean::third, bean::fourth, bean::fifth);
            caches.get(Math.floorMod(key, COUNT)).accept(key);
        };
    }

    @StampedeSafe(name = "first", ttl = "${catalog.ttl}")
    public Product first(long id) {
        return source.load(id);
    }

    @StampedeSafe(name = "second", ttl = "${catalog.ttl}")
    public Product second(long id) {
        return source.load(id);
    }

    @StampedeSafe(name = "third", ttl = "${catalog.ttl}")
    public Product third(long id) {
        return source.load(id);
    }

    @StampedeSafe(name = "fourth", ttl = "${catalog.ttl}")
    public Product fourth(long id) {
        return source.load(id);
    }

    @StampedeSafe(name = "fifth", ttl = "${catalog.ttl}")
    public Product fifth(long id) {
        return source.load(id);
    }
}
