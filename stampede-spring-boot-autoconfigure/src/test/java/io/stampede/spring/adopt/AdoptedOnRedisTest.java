package io.stampede.spring.adopt;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.annotation.JsonIgnore;
import io.stampede.Mode;
import io.stampede.core.store.Backend;
import io.stampede.fixture.App;
import io.stampede.fixture.Database;
import io.stampede.fixture.Gate;
import io.stampede.fixture.Node;
import io.stampede.fixture.Tenant;
import io.stampede.testing.RedisProxy;
import io.stampede.testing.RedisServer;
import io.stampede.testing.Slow;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.CachingConfigurer;
import org.springframework.data.redis.cache.RedisCache;
import org.springframework.data.redis.cache.RedisCacheConfiguration;
import org.springframework.data.redis.cache.RedisCacheManager;
import org.springframework.data.redis.cache.RedisCacheWriter;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.serializer.RedisSerializationContext.SerializationPair;
import org.springframework.data.redis.serializer.RedisSerializer;
import org.springframework.data.redis.serializer.StringRedisSerializer;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** What an application's cache on Redis means stays so when it is adopted. */
@Slow
class AdoptedOnRedisTest extends AdoptingTest {

    private App withTenantInPrefix() {
        return adoptingRedis(settings -> settings.computePrefixWith(name -> prefix + Tenant.name() + name));
    }

    @Test
    void tenantsInThePrefixNeitherShareValuesNorWait() {
        List<Node> nodes = pair(withTenantInPrefix());
        Gate gate = database.holdAll();

        var callers = callers(
                4,
                i -> Tenant.as(
                        "t" + i / 2,
                        () -> items(nodes.get(i % 2)).load(1, () -> Tenant.name() + " " + database.read(1))));
        await().until(() -> database.running() == 2);
        gate.open();

        assertThat(results(callers)).containsExactly("t0 1:v1", "t0 1:v1", "t1 1:v1", "t1 1:v1");
        assertThat(database.loads()).isEqualTo(2);
    }

    @Test
    void anEvictionOnAnEventLoopKeepsItsTenant() {
        Node node = withTenantInPrefix().start();
        Tenant.run("x", () -> items(node).put(1, "old"));

        Mono.fromCallable(() -> Tenant.as("x", () -> items(node).evictLater(1).toFuture()))
                .subscribeOn(Schedulers.parallel())
                .block()
                .join();

        await().until(() -> Tenant.as("x", () -> own(node).get(1)) == null);
    }

    @Test
    void aNodesFirstReadOnAnEventLoopFindsWhatIsThere() {
        items(adopting(OwnCache.REDIS).start()).put(1, "code");
        Items fresh = items(adopting(OwnCache.REDIS).start());

        assertThat(Mono.defer(() -> fresh.mono(1, Mono.empty()))
                        .subscribeOn(Schedulers.parallel())
                        .block())
                .isEqualTo("code");
    }

    @Test
    void environmentsWithTheirOwnPrefixStayApart() {
        Node staging = adoptingRedis(settings -> settings.prefixCacheNameWith(prefix + "staging:"))
                .start();
        Node live = adoptingRedis(settings -> settings.prefixCacheNameWith(prefix + "live:"))
                .start();

        items(staging).load(1, () -> "staging");

        assertThat(items(live).<String>load(1, () -> "live")).isEqualTo("live");
        assertThat(items(staging).find(1)).isEqualTo("staging");
    }

    /** The other node is another application, or has no Stampede, as in a rolling deploy and after going back. */
    @ParameterizedTest
    @ValueSource(strings = {"spring.application.name=another", "stampede.enabled=false"})
    void evictionsCrossBothWaysAndGoingBackNeedsNoStep(String property) {
        Node adopted = adopting(OwnCache.REDIS).start();
        Node other = adopting(OwnCache.REDIS).properties(property).start();
        items(adopted).find(1);
        assertThat(items(other).find(1)).isEqualTo("1:v1");
        assertThat(database.loads()).isOne();

        items(other).update(1);
        await().until(() -> sharedRedis().cli("EXISTS", keyInRedis(1)).equals("0"));
        assertThat(items(adopted).find(1)).isEqualTo("1:v2");

        items(adopted).put(2, "put");
        items(adopted).update(1);
        adopted.context().close();
        assertThat(List.of(items(other).find(1), items(other).find(2))).containsExactly("1:v3", "put");
    }

    @Test
    void everyWayToRemoveAnEntryHolds() {
        Node node = adopting(OwnCache.REDIS).start();
        List<Runnable> removals = List.of(
                () -> sharedRedis().cli("DEL", keyInRedis(42)),
                () -> ((RedisCache) own(node)).clear("4*"),
                () -> own(node).evict("42"));
        for (Runnable removal : removals) {
            String old = items(node).find(42L);
            database.write(42L);

            removal.run();

            await().until(() -> !items(node).find(42L).equals(old));
        }
        assertThat(database.loads()).isEqualTo(4);
    }

    public static class Account {
        public String name = "ada";

        @JsonIgnore
        public String password = "hunter2";

        @Override
        public String toString() {
            return name;
        }
    }

    /** All that the server holds, uncompressed. */
    private static String contentsOf(RedisServer redis) {
        return redis.cli(
                "EVAL",
                "local all = '' for _, key in ipairs(redis.call('KEYS', '*')) do all = all .. key .. redis.call('DUMP', key)"
                        + " end return (string.gsub(all, '[^%w:]', ' '))",
                "0");
    }

    @Test
    void aSecretThatTheApplicationKeepsOutOfRedisStaysOut() {
        RedisServer redis = closing(RedisServer.start("rdbcompression no"));
        Node node = adoptingRedis(settings ->
                        settings.serializeValuesWith(SerializationPair.fromSerializer(RedisSerializer.json())))
                .onRedis(redis.properties())
                .start();

        items(node).load(new Account(), Account::new);

        assertThat(contentsOf(redis)).contains("ada").doesNotContain("hunter2");
    }

    @Test
    void nodesWithACaffeineCacheEachNeitherWaitNorTellRedis() {
        RedisServer redis = closing(RedisServer.start("rdbcompression no"));
        List<Node> nodes = adopting(
                        app().onRedis(redis.properties()),
                        beans -> OwnCache.CAFFEINE.manager(beans, prefix, Duration.ofMinutes(10)))
                .start(2);
        redis.cli("CONFIG", "RESETSTAT");
        Gate gate = database.holdAll();

        var callers = callers(2, i -> items(nodes.get(i)).find("hunter2"));
        await().until(() -> database.running() == 2);
        assertThat(contentsOf(redis)).doesNotContain("hunter2", "items");
        gate.open();
        results(callers);
        items(nodes.get(0)).put("other", "hunter2");
        items(nodes.get(0)).update("hunter2");

        assertThat(items(nodes.get(1)).find("hunter2")).isEqualTo("hunter2:v1");
        assertThat(contentsOf(redis)).doesNotContain("hunter2", "items");
        assertThat(redis.cli("INFO", "commandstats")).doesNotContain("cmdstat_publish");
    }

    @Test
    void theRuleForNullsAndATtlFunctionAreKept() {
        Node node = adoptingRedis(settings ->
                        settings.disableCachingNullValues().entryTtl((key, value) -> Duration.ofHours((Integer) key)))
                .start();

        assertThatIllegalArgumentException().isThrownBy(() -> items(node).load(1, () -> null));
        items(node).find(2);

        assertThat(Long.parseLong(sharedRedis().cli("TTL", keyInRedis(2)))).isBetween(7_000L, 7_200L);
    }

    @Test
    void aKeyThatTheCacheRefusesGoesToTheErrorHandler() {
        AdoptedInProcessTest.Handling handler = new AdoptedInProcessTest.Handling();
        Node node = adoptingRedis(settings -> settings)
                .bean(CachingConfigurer.class, handler.configurer())
                .start();

        assertThat(items(node).<String>load(new Object(), () -> "loaded")).isEqualTo("loaded");
        assertThat(handler.caches).hasSize(2);
    }

    @Test
    void oneTimeCodesAreAllKept() {
        List<Node> nodes = pair(adopting(OwnCache.REDIS));
        items(nodes.get(0)).load(0, () -> null);

        results(callers(8, caller -> {
            IntStream.range(0, 250).forEach(i -> items(nodes.get(caller % 2)).put(caller * 250 + i, "code"));
            return items(nodes.get(caller % 2)).put("contested", "code" + caller);
        }));

        assertThat(IntStream.range(0, 2_000)
                        .mapToObj(key -> items(nodes.get(key % 2)).<String>load(key, () -> null)))
                .containsOnly("code");
        assertThat(items(nodes.get(0)).<String>load("contested", () -> null)).startsWith("code");
    }

    /** The longer pause outlasts the time for which a writer waits. */
    @ParameterizedTest
    @ValueSource(ints = {150, 1_600})
    void aSlowPutDoesNotOutliveAnEvictionOnAnotherNode(int millis) {
        Gate putting = new Gate();
        RedisSerializer<String> slow = new StringRedisSerializer(StandardCharsets.UTF_8) {
            @Override
            public byte[] serialize(String value) {
                if (value.equals("1:v1")) {
                    putting.pass();
                }
                return super.serialize(value);
            }
        };
        List<Node> nodes =
                pair(adoptingRedis(settings -> settings.serializeValuesWith(SerializationPair.fromSerializer(slow))));
        Caller<String> loader = call(() -> items(nodes.get(0)).find(1));
        putting.awaitArrival();

        Caller<String> writer = call(() -> {
            items(nodes.get(1)).update(1);
            return items(nodes.get(1)).find(1);
        });
        Database.pause(Duration.ofMillis(millis));
        putting.open();

        assertThat(loader.get()).isEqualTo("1:v1");
        assertThat(writer.get()).isEqualTo("1:v2");
        assertThat(nodes).allSatisfy(node -> assertThat(items(node).find(1)).isEqualTo("1:v2"));
    }

    @Test
    void nearCopiesServeThroughAnOutageInWhichAPutFailsAloud() {
        RedisServer redis = closing(RedisServer.start());
        RedisProxy network = closing(new RedisProxy(redis));
        Node node = adopting(
                        app().onRedis(network.properties()),
                        beans -> RedisCacheManager.builder(RedisCacheWriter.create(
                                        beans.getBean(RedisConnectionFactory.class),
                                        writer -> writer.immediateWrites()))
                                .cacheDefaults(RedisCacheConfiguration.defaultCacheConfig())
                                .build())
                .properties("stampede.defaults.mode=" + Mode.LEASE, "stampede.defaults.near-cache=true")
                .properties("spring.data.redis.timeout=500ms")
                .start();
        IntStream.range(0, 3).forEach(read -> items(node).find(1));

        network.holdAll();
        await().until(() -> node.redis().state() == Backend.ConnectionState.DOWN);

        // The node can hear no evictions now, so it drops its copies and loads each key once more.
        assertThat(IntStream.of(1, 1, 2, 2).mapToObj(id -> items(node).find(id)))
                .containsExactly("1:v1", "1:v1", "2:v1", "2:v1");
        assertThat(database.calls()).extracting(Database.Call::key).containsExactly(1, 1, 2);
        assertThat(call(() -> items(node).put(3, "code")).failure()).isNotNull();

        network.mend();
        await().until(() -> node.redis().state() == Backend.ConnectionState.UP);
        items(node).update(1);
        assertThat(items(node).find(1)).isEqualTo("1:v2");
    }

    /** A removal waits for a slow put of an old value. Meanwhile that put may land under the record of a newer load. */
    @ParameterizedTest
    @ValueSource(strings = {"evict", "evictIfPresent", "clear", "invalidate", "pattern"})
    void noNearCopyOutlivesTheRemovalOfAnOldValue(String removal) {
        AtomicReference<Runnable> beforeRemoval = new AtomicReference<>();
        App app = adopting(app(Mode.LEASE), beans -> pausingManager(beans, beforeRemoval))
                .properties("stampede.defaults.near-cache=true");
        Node evicting = app.start();
        Node reading = app.start();
        Node slowPut = app.properties("stampede.enabled=false").start();
        List.of(evicting, reading).forEach(node -> items(node).find(2));
        await().until(() -> reading.redis().servesNearCopies());
        beforeRemoval.set(() -> {
            items(reading).find(1);
            items(slowPut).put(1, "old");
            assertThat(items(reading).find(1)).isEqualTo("old");
        });

        switch (removal) {
            case "evict" -> items(evicting).update(1);
            case "evictIfPresent" -> own(evicting).evictIfPresent(1);
            case "clear" -> own(evicting).clear();
            case "invalidate" -> own(evicting).invalidate();
            default -> ((RedisCache) own(evicting)).clear("1*");
        }

        assertThat(beforeRemoval).hasNullValue();
        assertThat(items(reading).find(1)).startsWith("1:v");
    }

    /** The eviction gives up waiting for the put, so the load removes its old value itself. */
    @Test
    void noNearCopyOutlivesAPutThatCameTooLate() {
        AtomicReference<Runnable> beforeWrite = new AtomicReference<>();
        List<Node> nodes = adopting(app(Mode.LEASE), beans -> pausingManager(beans, beforeWrite))
                .properties("stampede.defaults.near-cache=true")
                .start(2);
        Items reading = items(nodes.get(1));
        nodes.forEach(node -> items(node).find(2));
        await().until(() -> nodes.get(1).redis().servesNearCopies());
        Gate putting = new Gate();
        Gate removing = new Gate();
        beforeWrite.set(putting::pass);
        Caller<String> slowLoad = call(() -> items(nodes.get(0)).find(1));
        putting.awaitArrival();
        reading.update(1);
        assertThat(reading.find(1)).isEqualTo("1:v2");

        beforeWrite.set(removing::pass);
        putting.open();
        removing.awaitArrival();
        assertThat(reading.find(1)).isEqualTo("1:v1");
        removing.open();
        slowLoad.get();

        assertThat(reading.find(1)).isEqualTo("1:v2");
    }

    /** The eviction of a record waits for the puts of its key, so it must not be part of one. */
    @Test
    void aLoadThatRemovesItsLatePutDoesNotWaitForItself() {
        AtomicReference<Runnable> beforeWrite = new AtomicReference<>();
        Items items = items(adopting(app(Mode.LEASE), beans -> pausingManager(beans, beforeWrite))
                .properties("stampede.defaults.near-cache=true")
                .start());
        items.find(2);
        Gate putting = new Gate();
        beforeWrite.set(putting::pass);
        Caller<String> slowLoad = call(() -> items.find(1));
        putting.awaitArrival();
        items.update(1);

        long began = System.nanoTime();
        putting.open();
        slowLoad.get();

        assertThat(System.nanoTime() - began).isLessThan(Records.WAIT_FOR_PUTS);
        assertThat(items.find(1)).isEqualTo("1:v2");
    }

    /** Its caches run the action once, before their next write. */
    private CacheManager pausingManager(BeanFactory beans, AtomicReference<Runnable> beforeWrite) {
        RedisCacheWriter writer =
                RedisCacheWriter.create(beans.getBean(RedisConnectionFactory.class), each -> each.immediateWrites());
        Runnable pause = () -> Optional.ofNullable(beforeWrite.getAndSet(null)).ifPresent(Runnable::run);
        return new RedisCacheManager(
                writer, RedisCacheConfiguration.defaultCacheConfig().prefixCacheNameWith(prefix + "-own:")) {
            @Override
            protected RedisCache createRedisCache(String name, RedisCacheConfiguration settings) {
                return new RedisCache(name, writer, settings) {
                    @Override
                    public void evict(Object key) {
                        pause.run();
                        super.evict(key);
                    }

                    @Override
                    public boolean evictIfPresent(Object key) {
                        pause.run();
                        return super.evictIfPresent(key);
                    }

                    @Override
                    public void clear(String pattern) {
                        pause.run();
                        super.clear(pattern);
                    }

                    @Override
                    public boolean invalidate() {
                        pause.run();
                        return super.invalidate();
                    }

                    @Override
                    public void put(Object key, Object value) {
                        pause.run();
                        super.put(key, value);
                    }
                };
            }
        };
    }
}
