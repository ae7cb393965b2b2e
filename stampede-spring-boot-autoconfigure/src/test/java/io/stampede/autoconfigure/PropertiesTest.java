package io.stampede.autoconfigure;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.stampede.core.policy.Setting;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Node;
import io.stampede.fixture.Products;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.boot.env.PropertiesPropertySourceLoader;
import org.springframework.boot.env.YamlPropertySourceLoader;
import org.springframework.core.env.PropertySource;
import org.springframework.core.env.StandardEnvironment;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import org.springframework.core.io.ByteArrayResource;
import org.springframework.core.io.Resource;
import org.springframework.core.io.support.PathMatchingResourcePatternResolver;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Configuration as people really write it. */
class PropertiesTest extends FleetTest {

    private static final String CLEAN = """
            stampede:
              defaults:
                mode: local
                beta: 1.5
                null-ttl:
                lease:
                  min-interval: 2s
              caches:
                products:
                  stale-if-error: 1h
                  maximum-size: 500
                  near-cache: false
                  upstream: pricing-api
                shop.rates:v2:
                  programmatic: true
                  ttl: 5m
              upstreams:
                pricing-api:
                  concurrency: 8
                  rate: 600/1m
              redis:
                allowed-packages: []
            """;

    private static PropertySource<?> yaml(String text) throws IOException {
        return new YamlPropertySourceLoader()
                .load("yaml", new ByteArrayResource(text.getBytes(UTF_8)))
                .get(0);
    }

    private Node start(PropertySource<?>... sources) {
        return app(Products.class)
                .prepared(context ->
                        Stream.of(sources).forEach(context.getEnvironment().getPropertySources()::addLast))
                .start();
    }

    private List<Object> settings(PropertySource<?>... sources) {
        Node node = start(sources);
        List<Object> settings = new ArrayList<>();
        node.caches().all().stream()
                .sorted(Comparator.comparing(cache -> Setting.relaxed(cache.name())))
                .forEach(cache -> settings.add(cache.policy().toString().toLowerCase(Locale.ROOT)));
        node.caches().upstreams().forEach(upstream -> settings.add(upstream.limits()));
        return settings;
    }

    @Test
    void theCleanFormMeansWhatItSays() throws IOException {
        Node node = start(yaml(CLEAN));

        assertThat(node.stampede().cacheNames()).containsExactly("products", "shop.rates:v2");
        assertThat(node.engine("products").policy().toString())
                .contains(
                        "ttl=PT10M",
                        "beta=1.5",
                        "staleIfError=PT1H",
                        "maximumSize=500",
                        "nearCache=false",
                        "leaseMinInterval=PT2S");
        assertThat(node.engine("products").upstream().limits().concurrency()).isEqualTo(8);
    }

    static Stream<Named<UnaryOperator<String>>> variants() {
        return Stream.of(
                Named.of("Windows line ends", text -> text.replace("\n", "\r\n")),
                Named.of("a byte-order mark", text -> "\uFEFF" + text),
                Named.of("capitals", text -> text.toUpperCase(Locale.ROOT)),
                Named.of(
                        "camel case",
                        text -> text.replace("stale-if-error", "staleIfError").replace("min-interval", "minInterval")),
                Named.of("underscores", text -> text.replace("maximum-size", "maximum_size")),
                Named.of("stray spaces", text -> text.replace(": ", " :   ").replace("\n", "  \n")),
                Named.of("quoted values", text -> text.replaceAll(": ([\\w./-]+)\n", ": \" $1 \"\n")),
                Named.of("brackets", text -> text.replace("shop.rates:v2:", "\"[shop.rates:v2]\":")),
                Named.of("other units", text -> text.replace("1h", "PT60M").replace("5m", "300 s")),
                Named.of("a placeholder", text -> text.replace("500", "${size:500}")));
    }

    @ParameterizedTest
    @MethodSource("variants")
    void aVariantGivesTheSameSettings(UnaryOperator<String> variant) throws IOException {
        assertThat(settings(yaml(variant.apply(CLEAN)))).isEqualTo(settings(yaml(CLEAN)));
    }

    @Test
    void environmentVariablesOverrideAFileWhateverItsNamesLookLike() throws IOException {
        PropertySource<?> variables = new SystemEnvironmentPropertySource(
                "systemEnvironment-test",
                Map.of(
                        "STAMPEDE_CACHES_SHOP_RATES_V2_TTL", "5m",
                        "STAMPEDE_CACHES_PRODUCTS_STALEIFERROR", "1h",
                        "STAMPEDE_DEFAULTS_LEASE_MIN_INTERVAL", "2s",
                        "STAMPEDE_UPSTREAMS_PRICINGAPI_CONCURRENCY", "8",
                        "STAMPEDE_REDIS_PORT", "tcp://a-service-of-that-name"));
        String other = CLEAN.replace("5m", "${SET_ONLY_IN_PRODUCTION}")
                .replace("1h", "9h")
                .replace("2s", "9s")
                .replace(": 8", ": 9");

        assertThat(settings(variables, yaml(other))).isEqualTo(settings(yaml(CLEAN)));
        assertThat(start(variables, yaml(other)).stampede().cacheNames()).contains("shop.rates:v2");
    }

    @Test
    void aPropertiesFileMayBeginWithAByteOrderMark() throws IOException {
        var file = new ByteArrayResource("\uFEFFstampede.caches.products.ttl = 7s \r\n".getBytes(UTF_8));

        Node node =
                start(new PropertiesPropertySourceLoader().load("file", file).get(0));

        assertThat(node.engine("products").policy().ttl()).isEqualTo(Duration.ofSeconds(7));
    }

    @Test
    void twoSpellingsOfOnePropertyThatDisagreeAreRefused() {
        assertThatThrownBy(() -> start(yaml(CLEAN.replace("    beta: 1.5", "    beta: 1.5\n    BETA: 2"))))
                .rootCause()
                .hasMessageContainingAll("stampede.defaults.beta", "\"1.5\"", "\"2\"");
    }

    /** Tests often run with caching off, and should show a mistake that would stop production. */
    @Test
    void aValueOfTheWrongTypeIsRefusedWhileStampedeIsOff() {
        assertThatThrownBy(() -> start(yaml("stampede: {enabled: false, caches.products.scoped: maybe}")))
                .hasStackTraceContaining("scoped is \"maybe\", which is not of its type");
    }

    @Test
    void aListOfPackagesComesWholeFromTheFirstSourceThatHasOne() throws IOException {
        StandardEnvironment environment = new StandardEnvironment();
        environment.getPropertySources().addLast(yaml("stampede.redis.allowed-packages: [a, b]"));
        environment
                .getPropertySources()
                .addLast(new SystemEnvironmentPropertySource("later", Map.of("STAMPEDE_REDIS_ALLOWEDPACKAGES_2", "c")));

        assertThat(StampedeProperties.of(environment).redis().allowedPackages()).containsExactly("a", "b");
    }

    @Test
    void everySettingHasMetadataForIdes() throws IOException {
        Map<String, String> descriptions = new HashMap<>();
        // The tests' own properties classes have a file of this name too.
        for (Resource json : new PathMatchingResourcePatternResolver()
                .getResources("classpath*:META-INF/spring-configuration-metadata.json")) {
            for (JsonNode property :
                    new JsonMapper().readTree(json.getContentAsByteArray()).get("properties")) {
                descriptions.put(
                        property.get("name").asString(),
                        property.path("description").asString());
            }
        }

        assertThat(descriptions)
                .containsKeys("stampede.enabled", "stampede.caches", "stampede.upstreams", "stampede.redis.timeout");
        assertThat(Setting.values())
                .allSatisfy(setting -> assertThat(descriptions.get("stampede.defaults." + setting.property()))
                        .isNotBlank());
    }
}
