package io.stampede.upgrade;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.stampede.StampedeSafe;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.boot.ApplicationArguments;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;
import org.springframework.data.redis.cache.RedisCacheConfiguration;
import org.springframework.data.redis.cache.RedisCacheManager;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/**
 * The release kept an adopted cache's values itself, and today they are in the application's own cache. Each step here is one
 * deploy: a second application that starts and stops inside a node's JVM, and so runs on that node's Stampede.
 */
class AdoptionTest extends MixedFleetTest {

    private static final String NOT_ADOPTED = "--stampede.caches.prices.adopt=false";
    private static final String ADOPTED = "--stampede.caches.prices.adopt=true";

    @EnableAutoConfiguration
    @EnableCaching
    static class OnSpringsCache {

        /** With an expiry longer than the ttl, an entry of unknown age would be loaded again even if nobody cleared it. */
        @Bean
        CacheManager cacheManager(RedisConnectionFactory factory, Environment environment) {
            return RedisCacheManager.builder(factory)
                    .cacheDefaults(RedisCacheConfiguration.defaultCacheConfig()
                            .entryTtl(Duration.ofHours(1))
                            .prefixCacheNameWith(environment.getProperty("spring.application.name") + "-own:"))
                    .build();
        }

        @Cacheable("prices")
        public String find(long id) {
            return UUID.randomUUID().toString();
        }

        @CacheEvict("prices")
        public void changed(long id) {}
    }

    @EnableAutoConfiguration
    static class Ported {

        @StampedeSafe(name = "prices")
        public String find(long id) {
            return UUID.randomUUID().toString();
        }
    }

    private final String name = "adopting-" + newId();

    @Test
    void anEntryThatMissedTheReleasesEvictionIsClearedOnce() {
        String old = find(release(), NOT_ADOPTED);
        changeAndFind(release(), ADOPTED);

        String loaded = find(current(), ADOPTED);

        assertThat(loaded).isNotEqualTo(old);
        assertThat(find(current(), ADOPTED)).as("after the next start").isEqualTo(loaded);
    }

    @Test
    void aCacheThatTheReleaseNeverAdoptedKeepsItsEntries() {
        String old = find(release(), NOT_ADOPTED);

        assertThat(find(current(), ADOPTED)).isEqualTo(old);
        String loaded = changeAndFind(current(), ADOPTED);
        assertThat(find(current(), ADOPTED)).isEqualTo(loaded).isNotEqualTo(old);
    }

    @Test
    void theReleasesEntriesOpenUnderStampedeSafeAndAreNotCopiedOver() {
        String stored = find(release(), ADOPTED);

        assertThat(deploy(current(), Ported.class, app -> app.bean(Ported.class).find(1)))
                .isEqualTo(stored);
        assertThat(find(current(), ADOPTED)).isNotEqualTo(stored);
    }

    /** This is a known limit: the upgrade steps tell the user to clear such a cache. */
    @Test
    void aCacheThatTheReleaseHeldInModeLocalIsNotRecognised() {
        String old = find(release(), NOT_ADOPTED);
        changeAndFind(release(), ADOPTED, "--stampede.caches.prices.mode=local");

        assertThat(find(current(), ADOPTED)).isEqualTo(old);
    }

    private String find(Node node, String... properties) {
        return deploy(node, OnSpringsCache.class, AdoptionTest::findUntilCached, properties);
    }

    private String changeAndFind(Node node, String... properties) {
        return deploy(
                node,
                OnSpringsCache.class,
                app -> {
                    app.bean(OnSpringsCache.class).changed(1);
                    return findUntilCached(app);
                },
                properties);
    }

    /** Spring may put in the background, and the application must not stop before it has. */
    private static String findUntilCached(App app) {
        String found = app.bean(OnSpringsCache.class).find(1);
        await().until(() -> app.bean(CacheManager.class).getCache("prices").get(1L, String.class), found::equals);
        return found;
    }

    private String deploy(Node node, Class<?> application, Node.Call<String> work, String... properties) {
        List<String> own = Stream.concat(
                        Stream.of(
                                "--spring.application.name=" + name,
                                "--spring.config.name=none",
                                "--spring.main.banner-mode=off",
                                "--spring.data.redis.lettuce.shutdown-timeout=0",
                                "--stampede.redis.timeout=5s",
                                "--stampede.caches.prices.ttl=1h"),
                        Stream.of(properties))
                .toList();
        return node.get(app -> {
            String[] arguments = Stream.concat(
                            Stream.of(app.bean(ApplicationArguments.class).getSourceArgs()), own.stream())
                    .toArray(String[]::new);
            try (ConfigurableApplicationContext context = SpringApplication.run(application, arguments)) {
                return work.on(new App(context));
            }
        });
    }
}
