package io.stampede.untouched;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.stampede.core.cache.Caches;
import io.stampede.fixture.Database;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Node;
import io.stampede.testing.RedisServer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.concurrent.ConcurrentMapCache;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.cache.interceptor.CacheInterceptor;

/** Spring's own caching, in an application that adopts nothing. */
class SpringCachesTest extends FleetTest {

    @EnableCaching
    static class Caching {}

    static class Rows {
        private final Database database;

        Rows(Database database) {
            this.database = database;
        }

        @Cacheable("rows")
        public String find(long id) {
            return database.read(id);
        }

        @CacheEvict("rows")
        public void update(long id) {
            database.write(id);
        }
    }

    @ParameterizedTest
    @EnumSource
    void theManagerIsWrappedOnlyIfTheApplicationUsesStampede(Setup setup) {
        CacheManager own = new ConcurrentMapCacheManager();
        setup.runner()
                .withBean(Caching.class)
                .withBean(CacheManager.class, () -> own)
                .withBean(Rows.class, database)
                .run(context -> {
                    CacheManager manager = context.getBean(CacheManager.class);
                    String loaded = context.getBean(Rows.class).find(1);

                    assertThat(manager == own).isEqualTo(setup != Setup.WITH_A_CACHE);
                    assertThat(manager.getCache("rows"))
                            .isExactlyInstanceOf(ConcurrentMapCache.class)
                            .isSameAs(own.getCache("rows"));
                    assertThat(own.getCache("rows").get(1L, String.class)).isEqualTo(loaded);
                    assertThat(context).hasSingleBean(CacheInterceptor.class);
                });
    }

    @Test
    void withOnlyTheStarterACallOpensNoCacheAndNoConnection() {
        RedisServer redis = closing(RedisServer.start());
        await("the probe of the server has left")
                .until(() -> redis.cli("CLIENT", "LIST").lines().count() == 1);
        long before = connections(redis);
        Node node = app(Caching.class, ConcurrentMapCacheManager.class, Rows.class)
                .onRedis(redis.properties())
                .start();
        Rows rows = node.bean(Rows.class);

        assertThat(rows.find(1)).isEqualTo(rows.find(1)).isEqualTo("1:v1");
        rows.update(1);
        assertThat(rows.find(1)).isEqualTo("1:v2");

        assertThat(database.loads()).isEqualTo(2);
        assertThat(node.bean(CacheManager.class)).isExactlyInstanceOf(ConcurrentMapCacheManager.class);
        assertThat(node.bean(Caches.class).all()).isEmpty();
        assertThat(connections(redis)).as("only the one that asks").isEqualTo(before + 1);
    }

    private static long connections(RedisServer redis) {
        return Long.parseLong(redis.cli("INFO", "stats").replaceAll("(?s).*total_connections_received:(\\d+).*", "$1"));
    }
}
