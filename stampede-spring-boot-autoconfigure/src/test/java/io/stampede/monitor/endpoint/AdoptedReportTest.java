package io.stampede.monitor.endpoint;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.github.benmanes.caffeine.cache.Caffeine;
import io.stampede.fixture.Database;
import io.stampede.fixture.ManualTime;
import io.stampede.fixture.Node;
import io.stampede.monitor.advice.Recommendation;
import io.stampede.monitor.advice.Recommendation.Code;
import io.stampede.monitor.changes.RefreshChecker;
import io.stampede.testing.RedisServer;
import java.time.Duration;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.caffeine.CaffeineCacheManager;
import org.springframework.context.annotation.Bean;
import org.springframework.data.redis.cache.RedisCacheManager;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** What the endpoint reports and advises for an adopted cache. */
class AdoptedReportTest extends OperatorTest {

    @EnableCaching
    static class OnCaffeine {
        @Bean
        CacheManager cacheManager(ManualTime time) {
            CaffeineCacheManager manager = new CaffeineCacheManager();
            manager.setCaffeine(Caffeine.newBuilder().ticker(time::now).expireAfterWrite(Duration.ofSeconds(60)));
            return manager;
        }
    }

    @EnableCaching
    static class OnRedis {
        @Bean
        CacheManager cacheManager(RedisConnectionFactory factory) {
            return RedisCacheManager.create(factory);
        }
    }

    static class Rows {
        private final Database database;

        Rows(Database database) {
            this.database = database;
        }

        @Cacheable("rows")
        public String find(long id) {
            return database.read(id);
        }

        @Cacheable("rows")
        public String findAfter(Runnable delay) {
            delay.run();
            return "late";
        }

        public String findFromInside(long id) {
            return find(id);
        }

        @CacheEvict("rows")
        public void evict(long id) {}
    }

    private Node start(String... properties) {
        return watched(app(OnCaffeine.class, Rows.class, ManualTime.class))
                .properties("stampede.defaults.adopt=true")
                .properties(properties)
                .start();
    }

    @Test
    void theReportHasTheCachesOwnExpiryAndDeleteReachesItsValues() {
        Node node = start();
        Rows rows = node.bean(Rows.class);
        rows.find(1);
        rows.find(1);

        CacheReport report = report(node, "rows");
        assertThat(report.settings()).containsEntry("adopt", true).containsEntry("ttlMillis", 60_000L);
        assertThat(report.methods()).anyMatch(method -> method.endsWith("Rows.find(long)"));
        assertThat(report)
                .extracting(CacheReport::hits, CacheReport::misses, CacheReport::loads)
                .containsOnly(1L);
        assertThat(keys(report)).containsExactly("1");
        assertThat(overview(node).otherCaches()).isEmpty();

        database.write(1L);
        delete(node, "rows", "1");
        assertThat(rows.find(1)).isEqualTo("1:v2");
    }

    @Test
    void refreshedValuesAreNotComparedAndCallsFromInsideRaiseNoAdvice() {
        Node node = start();
        Rows rows = node.bean(Rows.class);
        rows.find(1);
        database.write(1L);

        for (int second = 0; second < 130; second++) {
            pass(node, 1);
            rows.find(1);
        }
        node.bean(RefreshChecker.class).run();

        CacheReport report = report(node, "rows");
        assertThat(report.loads()).isGreaterThan(2);
        assertThat(report)
                .extracting(
                        CacheReport::changedRefreshes,
                        CacheReport::unchangedRefreshes,
                        CacheReport::inconclusiveRefreshes)
                .containsOnly(0L);
        assertThat(report.advice()).isEmpty();
    }

    @Test
    void aLongerLifeIsAdvisedAsTheCachesOwnExpiry() {
        Node node = start();
        overview(node);

        node.bean(Rows.class).findAfter(() -> pass(node, 15));

        assertThat(report(node, "rows").advice()).singleElement().satisfies(advice -> {
            assertThat(advice.code()).isEqualTo(Code.DELTA_AT_CEILING);
            assertThat(advice.message()).contains("raise its own expiry to 3m");
            assertThat(advice.property()).isNull();
        });
    }

    @Test
    void recordsThatLeaveAreNotTakenForValues() {
        Node node = start("stampede.caches.rows.maximum-size=5");
        overview(node);

        LongStream.range(0, 200).forEach(node.bean(Rows.class)::find);

        await().untilAsserted(() -> assertThat(report(node, "rows").advice())
                .filteredOn(advice -> advice.code() == Code.EVICTED_FOR_SIZE)
                .extracting(Recommendation::message)
                .singleElement()
                .asString()
                .contains("its values stay in your own cache"));
    }

    @Test
    void anOutageIsNoReasonForModeLocal() {
        RedisServer redis = closing(RedisServer.start());
        Node node = watched(app(OnRedis.class, Rows.class))
                .onRedis(redis.properties())
                .properties("stampede.defaults.adopt=true")
                .start();
        node.bean(Rows.class).find(1);

        redis.kill();

        await().untilAsserted(() -> assertThat(report(node, "rows").advice())
                .singleElement()
                .satisfies(advice -> {
                    assertThat(advice.code()).isEqualTo(Code.REDIS_OUT);
                    assertThat(advice.message()).doesNotContain("LOCAL");
                    assertThat(advice.property()).isNull();
                }));
    }
}
