package io.stampede.actuate;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.autoconfigure.StampedeEndpointAutoConfiguration;
import io.stampede.engine.NamedCache;
import io.stampede.fixture.App;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Node;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.actuate.endpoint.SecurityContext;
import org.springframework.boot.env.PropertiesPropertySourceLoader;
import org.springframework.boot.env.PropertySourceLoader;
import org.springframework.boot.env.YamlPropertySourceLoader;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.PropertySource;
import org.springframework.core.io.ByteArrayResource;

/** The list of caches that are not adopted, in applications that have none of Stampede's annotations. */
class OtherCachesTest extends FleetTest {

    private static final List<String> ODD_NAMES = List.of(
            "user:profile",
            "com.shop.Order",
            "two words",
            "k=v #1",
            "größe€",
            "商品",
            "say \"hi\" \\ 'there'",
            "list[0]",
            "x]y");

    @EnableCaching
    static class Caching {
        @Bean
        ConcurrentMapCacheManager cacheManager() {
            return new ConcurrentMapCacheManager();
        }
    }

    static class Products {
        @Cacheable("products")
        public String find(long id) {
            return UUID.randomUUID().toString();
        }

        @CacheEvict({"products", "onlyEvicted"})
        public void forget(long id) {}
    }

    static class OddNames {
        @Cacheable({
            "user:profile",
            "com.shop.Order",
            "two words",
            "k=v #1",
            "größe€",
            "商品",
            "say \"hi\" \\ 'there'",
            "list[0]",
            "x]y"
        })
        public String find(long id) {
            return UUID.randomUUID().toString();
        }
    }

    static class Chained {
        @Cacheable({"first", "second"})
        public String one(long id) {
            return "one";
        }

        @Cacheable({"second", "third"})
        public String other(long id) {
            return "other";
        }
    }

    static class Blocked {
        @Cacheable(cacheNames = "resolved", cacheResolver = "byRegion")
        public String resolved(long id) {
            return "resolved";
        }

        @Cacheable(cacheNames = "unmanaged", cacheManager = "missing")
        public String unmanaged(long id) {
            return "unmanaged";
        }

        @Cacheable({"resolved", "tied"})
        public String tied(long id) {
            return "tied";
        }

        @CacheEvict("Look-Alike")
        public void forgetAlike(long id) {}

        @Cacheable("lookAlike")
        public String alike(long id) {
            return "alike";
        }
    }

    @Test
    void aCacheIsListedWithItsMethodsUntilItIsAdopted() throws IOException {
        List<OtherCache> listed = listed(application(Products.class).start());

        assertThat(listed).singleElement().satisfies(cache -> {
            assertThat(cache.name()).isEqualTo("products");
            assertThat(cache.methods())
                    .satisfiesExactly(
                            method -> assertThat(method).endsWith("Products.find(long)"),
                            method -> assertThat(method).endsWith("Products.forget(long)"));
            assertThat(cache.adoptable()).isTrue();
            assertThat(cache.yaml())
                    .isEqualTo("stampede.caches.products.adopt: true\nstampede.caches.products.ttl: 1m\n");
        });
        assertThat(listed(pasted("yaml", listed.get(0), Products.class))).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"yaml", "properties"})
    void theLinesWorkForAnyName(String format) throws IOException {
        Node node = pasted(format, listed(application(OddNames.class).start()).get(0), OddNames.class);

        assertThat(node.caches().all()).map(NamedCache::name).containsExactlyInAnyOrderElementsOf(ODD_NAMES);
        assertThat(node.bean(OddNames.class).find(1))
                .isEqualTo(node.bean(OddNames.class).find(1));
        assertThat(listed(node)).isEmpty();
    }

    @Test
    void theLinesAdoptAllCachesThatShareMethods() throws IOException {
        OtherCache first = listed(application(Chained.class).start()).get(0);

        assertThat(first.adoptable()).isTrue();
        assertThat(first.companions()).containsExactly("second", "third");
        assertThat(pasted("properties", first, Chained.class).caches().all()).hasSize(3);
    }

    @Test
    void anObstacleIsNamedForEachCacheThatItHoldsBack() {
        var caches = listed(application(Blocked.class, Products.class).start()).stream()
                .collect(Collectors.toMap(OtherCache::name, cache -> cache));

        assertThat(caches.values())
                .filteredOn(OtherCache::adoptable)
                .map(OtherCache::name)
                .containsExactly("products");
        assertThat(caches.get("resolved").obstacles())
                .singleElement()
                .asString()
                .contains("resolved(long)", "byRegion");
        assertThat(caches.get("tied").obstacles())
                .isEqualTo(caches.get("resolved").obstacles());
        assertThat(caches.get("lookAlike").obstacles())
                .singleElement()
                .asString()
                .contains("Look-Alike");
        assertThat(caches.get("unmanaged").obstacles())
                .singleElement()
                .asString()
                .contains("missing");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "spring.cache.redis.time-to-live=600000 | PT10M",
                "spring.cache.redis.timeToLive=1500ms | PT1.5S",
                "spring.cache.caffeine.spec=maximumSize=5, expireAfterWrite=30s | PT30S",
                "spring.cache.redis.time-to-live=0 | PT1M",
                "spring.cache.redis.time-to-live=soon | PT1M",
                "stampede.defaults.ttl=2h | PT2H"
            })
    void theLinesKeepTheExpiryThatPropertiesGive(String property, Duration ttl) throws IOException {
        App app = application(Products.class).properties(property);

        Node node = withFile(
                app, new YamlPropertySourceLoader(), listed(app.start()).get(0).yaml());

        assertThat(node.engine("products").policy().ttl()).isEqualTo(ttl);
    }

    private App application(Class<?>... beans) {
        return app(beans)
                .with(Caching.class)
                .autoConfigured(StampedeEndpointAutoConfiguration.class)
                .properties("management.endpoints.web.exposure.include=stampede");
    }

    private static List<OtherCache> listed(Node node) {
        return node.bean(Inspector.class).overview(SecurityContext.NONE).otherCaches();
    }

    /** Pastes the lines at the end of a file that has some of Stampede's properties already. */
    private Node pasted(String format, OtherCache cache, Class<?> bean) throws IOException {
        return format.equals("yaml")
                ? withFile(
                        application(bean),
                        new YamlPropertySourceLoader(),
                        "stampede:\n  enabled: true\n" + cache.yaml())
                : withFile(
                        application(bean),
                        new PropertiesPropertySourceLoader(),
                        "stampede.enabled=true\n" + cache.properties());
    }

    private static Node withFile(App app, PropertySourceLoader loader, String text) throws IOException {
        PropertySource<?> file = loader.load("file", new ByteArrayResource(text.getBytes(StandardCharsets.UTF_8)) {
                    @Override
                    public String getFilename() {
                        return "application";
                    }
                })
                .get(0);
        return app.prepared(
                        context -> context.getEnvironment().getPropertySources().addLast(file))
                .start();
    }
}
