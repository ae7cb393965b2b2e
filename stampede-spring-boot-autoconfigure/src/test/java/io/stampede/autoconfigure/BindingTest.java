package io.stampede.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.stampede.core.policy.Setting;
import io.stampede.core.policy.SetupException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.core.env.MapPropertySource;
import org.springframework.core.env.PropertySource;
import org.springframework.core.env.StandardEnvironment;

/** How property sources become {@link StampedeProperties}, with no application around them. */
class BindingTest {

    private static PropertySource<?> listed(Map<String, Object> values) {
        return new MapPropertySource("listed " + values, values);
    }

    /** Like a vault or JNDI, this source answers for a name but cannot list its names. */
    private static PropertySource<?> unlisted(Map<String, Object> values) {
        return new PropertySource<>("unlisted " + values) {
            @Override
            public Object getProperty(String name) {
                return values.get(name);
            }
        };
    }

    private static StampedeProperties bind(PropertySource<?>... sources) {
        StandardEnvironment environment = new StandardEnvironment();
        Stream.of(sources).forEach(environment.getPropertySources()::addLast);
        ConfigurationPropertySources.attach(environment);
        return StampedeProperties.of(environment);
    }

    @Test
    void aSourceThatCannotListItsNamesSetsTheFixedProperties() {
        StampedeProperties properties = bind(unlisted(Map.of(
                "stampede.enabled", "false",
                "stampede.order", 7,
                "stampede.defaults.lease.min-interval", " ${interval:2s} ",
                "stampede.redis.allowed-packages[0]", "a",
                "stampede.redis.allowed-packages[1]", "b")));

        assertThat(properties.enabled()).isFalse();
        assertThat(properties.order()).isEqualTo(7);
        assertThat(properties.defaults().get(Setting.LEASE_MIN_INTERVAL)).isEqualTo("2s");
        assertThat(properties.redis().allowedPackages()).containsExactly("a", "b");
    }

    @Test
    void theFirstSourceWinsWhetherOrNotItCanListItsNames() {
        Map<String, Object> first = Map.of("stampede.order", "1");
        Map<String, Object> second = Map.of("stampede.order", "2");

        assertThat(bind(unlisted(first), listed(second)).order()).isEqualTo(1);
        assertThat(bind(listed(first), unlisted(second)).order()).isEqualTo(1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "  ", "${unset:}"})
    void aBlankValueHidesLaterSourcesAndLeavesTheDefault(String blank) {
        Map<String, Object> values = Map.of(
                "stampede.enabled", "false",
                "stampede.order", "1",
                "stampede.redis.timeout", "1s",
                "stampede.redis.key-prefix", "shop",
                "stampede.redis.allowed-packages", "a",
                "stampede.caches.products.ttl", "1s",
                "stampede.upstreams.db.queue", "1");
        Map<String, Object> blanks = new HashMap<>(values);
        blanks.replaceAll((name, value) -> blank);

        assertThat(bind(listed(blanks), listed(values))).isEqualTo(bind());
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "stampede.defaults.lease.min-interval",
                "stampede.defaults.lease-min-interval",
                "STAMPEDE_DEFAULTS_LEASE_MININTERVAL",
                " stampede . defaults . lease . minInterval ",
                "\uFEFFstampede.defaults[lease].min_interval"
            })
    void aFixedNameMeansTheSameHoweverItIsWritten(String name) {
        assertThat(bind(listed(Map.of(name, "2s"))).defaults().lease().minInterval())
                .isEqualTo("2s");
    }

    /** The two declarations of a setting are tied only by its name, so this catches one that lacks the other. */
    @Test
    void everySettingHasAComponentOfCachePropertiesAndNoComponentLacksASetting() {
        assertThat(PropertySection.of("stampede.defaults.ttl").properties())
                .containsExactlyInAnyOrderElementsOf(
                        Stream.of(Setting.values()).map(Setting::property).toList());
    }

    @Test
    void namesKeepTheirSpellingAndStayApartWhateverLettersTheyUse() {
        StampedeProperties properties = bind(
                listed(Map.of("stampede.caches.Shop.findById.ttl", "1s", "stampede.caches.\u5546\u54c1.ttl", "2s")),
                listed(Map.of("stampede.caches.shop.find-by-id.beta", "2", "stampede.caches.\u4ef7\u683c.ttl", "3s")));

        assertThat(properties.caches())
                .containsOnlyKeys("Shop.findById", "\u5546\u54c1", "\u4ef7\u683c")
                .hasEntrySatisfying(
                        "Shop.findById", cache -> assertThat(cache.beta()).isEqualTo(2));
        assertThat(properties.caches().values())
                .extracting(CacheProperties::ttl)
                .containsOnly("1s", "2s", "3s");
    }

    @Test
    void aListMayBeACollectionOrTextWithCommas() {
        for (Object value : List.of(List.of("a", "b"), "a, b", "${packages:a,b}")) {
            assertThat(bind(listed(Map.of("stampede.redis.allowed-packages", value)))
                            .redis()
                            .allowedPackages())
                    .containsExactly("a", "b");
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            stampede.order | ${unset} | stampede.order is "${unset}", which has a placeholder with no value. Set that property.
            stampede.caches.a.b.ttl | ${unset} | stampede.caches[a.b].ttl is "${unset}", which has a placeholder with no value. Set that property.
            stampede.order | ${unset:first} | stampede.order is "first", which is not of its type. Use a whole number.
            stampede.caches.a.scoped | maybe | stampede.caches[a].scoped is "maybe", which is not of its type. Use true or false.
            stampede.enable | true | Under stampede, use one of [enabled, order, answer-exceptions], defaults, caches, upstreams, local or redis.
            stampede.upstreams.db.size | 8 | Under stampede.upstreams.<name>, use one of [concurrency, rate, queue].
            stampede.redis.prefix | a | Under stampede.redis, use one of [key-prefix, timeout, outage-ttl, max-value-size, near-cache-memory, allowed-packages].
            stampede.defaults.programmatic | true | lease.duration, lease.min-interval, copy, fleet-evictions, enabled, keep-warm, adopt, replica-lag, evict-on-write].
            """)
    void aMistakeIsNamedWithItsFix(String name, String value, String ending) {
        assertThatExceptionOfType(SetupException.class)
                .isThrownBy(() -> bind(listed(Map.of(name, value))))
                .withMessageEndingWith(ending);
    }
}
