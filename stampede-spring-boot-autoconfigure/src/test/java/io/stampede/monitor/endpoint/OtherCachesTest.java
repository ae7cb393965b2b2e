package io.stampede.monitor.endpoint;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.autoconfigure.StampedeEndpointAutoConfiguration;
import io.stampede.core.cache.NamedCache;
import io.stampede.fixture.App;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Node;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.UUID;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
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

    private static final String ON_PROFILE = "spring.config.activate.on-profile";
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

    @Test
    void aCacheIsListedWithItsMethodsUntilItIsAdopted() throws IOException {
        List<OtherCache> listed = listed(application(Products.class).start());

        assertThat(listed).singleElement().satisfies(cache -> {
            assertThat(cache.name()).isEqualTo("products");
            assertThat(cache.methods())
                    .satisfiesExactly(
                            method -> assertThat(method).endsWith("Products.find(long)"),
                            method -> assertThat(method).endsWith("Products.forget(long)"));
            assertThat(cache.yaml()).isEqualTo("---\nstampede.caches.products.adopt: true\n");
        });
        assertThat(listed(pasted("yaml", listed, Products.class))).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"yaml", "properties"})
    void theLinesWorkForAnyName(String format) throws IOException {
        Node node = pasted(format, listed(application(OddNames.class).start()), OddNames.class);

        assertThat(node.caches().all()).map(NamedCache::name).containsExactlyInAnyOrderElementsOf(ODD_NAMES);
        assertThat(node.bean(OddNames.class).find(1))
                .isEqualTo(node.bean(OddNames.class).find(1));
        assertThat(listed(node)).isEmpty();
    }

    private App application(Class<?>... beans) {
        return app(beans)
                .with(Caching.class)
                .autoConfigured(StampedeEndpointAutoConfiguration.class)
                .properties("management.endpoints.web.exposure.include=stampede");
    }

    private static List<OtherCache> listed(Node node) {
        return OperatorTest.overview(node).otherCaches();
    }

    /** Pastes the lines at the end of a file that has some of Stampede's properties already, and ends in a profile. */
    private Node pasted(String format, List<OtherCache> caches, Class<?> bean) throws IOException {
        return format.equals("yaml")
                ? withFile(
                        application(bean),
                        new YamlPropertySourceLoader(),
                        "stampede:\n  enabled: true\n---\n" + ON_PROFILE + ": other\n"
                                + caches.stream().map(OtherCache::yaml).collect(Collectors.joining()))
                : withFile(
                        application(bean),
                        new PropertiesPropertySourceLoader(),
                        "stampede.enabled=true\n#---\n" + ON_PROFILE + "=other\n"
                                + caches.stream().map(OtherCache::properties).collect(Collectors.joining()));
    }

    private static Node withFile(App app, PropertySourceLoader loader, String text) throws IOException {
        List<PropertySource<?>> documents =
                loader.load("file", new ByteArrayResource(text.getBytes(StandardCharsets.UTF_8)) {
                    @Override
                    public String getFilename() {
                        return "application";
                    }
                });
        return app.prepared(context -> documents.stream()
                        .filter(document -> !document.containsProperty(ON_PROFILE))
                        .forEach(context.getEnvironment().getPropertySources()::addLast))
                .start();
    }
}
