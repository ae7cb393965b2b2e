package io.stampede.history;

import io.stampede.Mode;
import io.stampede.fixture.App;
import io.stampede.fixture.Node;
import io.stampede.history.Checker.Verdict;
import io.stampede.history.Mischief.Kind;
import io.stampede.history.Mischief.Victim;
import io.stampede.testing.RedisProxy;
import io.stampede.testing.RedisServer;
import io.stampede.testing.Slowest;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.concurrent.ConcurrentMapCache;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.data.redis.cache.RedisCacheConfiguration;
import org.springframework.data.redis.cache.RedisCacheManager;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.serializer.RedisSerializationContext.SerializationPair;

/** Histories of adopted caches. The application's caches never expire anything, so only Stampede keeps the values fresh. */
@Slowest
class AdoptedHistoryTest extends AbstractHistoryTest {

    private static final AdoptedRows.Text TEXT = new AdoptedRows.Text();

    @EnableCaching
    static class Caching {}

    /** @param copying how many of the three nodes have {@code near-cache: true} */
    @ParameterizedTest
    @CsvSource({"LEASE, 0", "LEASE, 3", "XFETCH, 1", "LOCAL, 0"})
    void keepsThePromisesWithoutFaults(Mode mode, int copying) {
        List<Node> nodes = IntStream.range(0, mode == Mode.LOCAL ? 1 : 3)
                .mapToObj(i -> start(app(mode), mode, i, i < copying))
                .toList();
        Workload workload = new Workload(nodes, history);

        workload.runUntil(() -> workload.operations() >= OPERATIONS, SEED).join();

        assertKept(mode, nodes, workload, "adopted, " + copying + " nodes with copies, no faults");
    }

    /** The other faults make the application's own cache throw, or lose its writes. */
    @Test
    void keepsThePromisesThroughFaults() {
        RedisServer redis = closing(RedisServer.start());
        List<Victim> victims = IntStream.range(0, 3)
                .mapToObj(i -> {
                    RedisProxy network = closing(new RedisProxy(redis));
                    App app = app().onRedis(network.properties())
                            .properties("stampede.defaults.mode=LEASE", "stampede.redis.timeout=3s");
                    return new Victim(i, start(app, Mode.LEASE, i, i > 0), network, null);
                })
                .toList();
        Random random = new Random(SEED);
        Mischief mischief = new Mischief(redis, victims, history, random);
        List<Runnable> faults = Stream.of(
                        Kind.FLUSH, Kind.SCRIPT_FLUSH, Kind.KILL_SUBSCRIPTIONS, Kind.HOLD_SUBSCRIPTION, Kind.DELAY)
                .<Runnable>map(kind -> () -> mischief.inflict(kind))
                .toList();

        assertKeptThrough(
                faults, random, Mode.LEASE, victims.stream().map(Victim::node).toList(), "adopted");
    }

    @Override
    Verdict check(boolean leased) {
        return Checker.checkAdopted(history, leased);
    }

    private Node start(App app, Mode mode, int number, boolean copies) {
        for (Rows.Cache cache : Rows.Cache.values()) {
            app.properties("stampede.caches." + cache + ".ttl=" + cache.ttl.toMillis() + "ms");
        }
        return app.with(Caching.class)
                .prepared(context -> {
                    context.registerBean(
                            "rows", AdoptedRows.class, () -> new AdoptedRows(new Rows(number, history, SEED + number)));
                    context.registerBean(
                            "cacheManager", CacheManager.class, () -> mode == Mode.LOCAL ? map() : redis(context));
                })
                .properties(
                        "stampede.defaults.adopt=true",
                        "stampede.defaults.near-cache=" + copies,
                        "stampede.defaults.lease.duration=10s",
                        "stampede.upstreams.db.concurrency=3",
                        "stampede.caches.STALE.upstream=db",
                        "stampede.caches.STALE.stale-while-revalidate=" + Rows.Cache.STALE.staleWindow.toMillis()
                                + "ms")
                .start();
    }

    private CacheManager redis(BeanFactory beans) {
        return RedisCacheManager.builder(beans.getBean(RedisConnectionFactory.class))
                .cacheDefaults(RedisCacheConfiguration.defaultCacheConfig()
                        .prefixCacheNameWith(prefix + "-own:")
                        .serializeValuesWith(SerializationPair.fromSerializer(TEXT)))
                .build();
    }

    /** It stores copies, because every caller changes the value that they get. */
    private static CacheManager map() {
        return new ConcurrentMapCacheManager() {
            @Override
            protected Cache createConcurrentMapCache(String name) {
                return new ConcurrentMapCache(name) {
                    @Override
                    protected Object toStoreValue(Object value) {
                        return TEXT.serialize(value);
                    }

                    @Override
                    protected Object fromStoreValue(Object stored) {
                        return stored == null ? null : TEXT.deserialize((byte[]) stored);
                    }
                };
            }
        };
    }
}
