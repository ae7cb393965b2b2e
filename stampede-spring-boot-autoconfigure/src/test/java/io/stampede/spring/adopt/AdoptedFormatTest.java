package io.stampede.spring.adopt;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.stampede.Mode;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Node;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.data.redis.cache.RedisCacheConfiguration;
import org.springframework.data.redis.cache.RedisCacheManager;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.serializer.RedisSerializationContext.SerializationPair;
import org.springframework.data.redis.serializer.RedisSerializer;

/**
 * What adoption keeps in Redis, as docs/contributing/redis-format.md gives it. Nodes of different releases share these keys
 * and bits, so nothing here may change.
 */
class AdoptedFormatTest extends FleetTest {

    private static final String RECORD_VARIANT = "2c51631402ec15a1";
    private static final ThreadLocal<String> TENANT = ThreadLocal.withInitial(() -> "acme");

    @EnableCaching
    static class Caching {}

    static class Items {
        @Cacheable("all:items")
        public String find(Object id) {
            return UUID.randomUUID().toString();
        }
    }

    private final String base = prefix + ":{0}:";
    private final String generation = base + "g:cache:\"all:items\"";
    private final String cleared = base + "c:all%3Aitems";

    private Node start(UnaryOperator<RedisCacheConfiguration> keys) {
        RedisCacheConfiguration configuration = keys.apply(RedisCacheConfiguration.defaultCacheConfig()
                .serializeValuesWith(SerializationPair.fromSerializer(RedisSerializer.string()))
                .entryTtl(Duration.ofMinutes(10)));
        return app(Mode.LEASE, Caching.class, Items.class)
                .properties("stampede.defaults.adopt=true")
                .prepared(context -> context.registerBean(
                        "cacheManager",
                        CacheManager.class,
                        () -> RedisCacheManager.builder(context.getBean(RedisConnectionFactory.class))
                                .cacheDefaults(configuration)
                                .build()))
                .start();
    }

    private Items withTenants() {
        return start(keys -> keys.computePrefixWith(name -> prefixOf(TENANT.get())))
                .bean(Items.class);
    }

    private String prefixOf(String tenant) {
        return prefix + "-" + tenant + ":all:items::";
    }

    private static String cli(String... arguments) {
        return sharedRedis().cli(arguments);
    }

    @ParameterizedTest
    @CsvSource({"LOADED, 1", "PUT, 2", "WRITING, 3", "OUTDATED, 4"})
    void theLowestBitsOfARecordAreItsNoteAndWhetherTheValueIsNull(Note note, long bits) {
        assertThat(Stream.generate(() -> note.newRecord("value")).limit(100))
                .doesNotHaveDuplicates()
                .allMatch(record -> (record & 15) == bits);
        assertThat(note.newRecord(null) & 15).isEqualTo(8 + bits);
        assertThat(Stream.of(Note.values()).filter(each -> each.isOn(-16 + 8 + bits)))
                .containsExactly(note);
    }

    @Test
    void aRecordIsAnEntryWithAVariantAndAGroupOfItsOwn() {
        Items items = start(UnaryOperator.identity()).bean(Items.class);

        items.find(42);
        items.find(prefix);

        for (String key : List.of("42", '"' + prefix + '"')) {
            await().untilAsserted(() -> assertThat(
                            cli("HKEYS", base + "e:all%3Aitems:" + key).lines())
                    .containsExactlyInAnyOrder(
                            "v1:" + RECORD_VARIANT + ":", "s:" + RECORD_VARIANT, "g:cache:\"all:items\"/\"adopted\""));
        }
        assertThat(cli("EXISTS", generation, cleared))
                .as("what would pass for a trace of c3c41bf")
                .isEqualTo("0");
    }

    @Test
    void anyOtherPrefixIsTheRecordsScope() {
        withTenants().find(42);

        String scope = prefixOf("acme");
        await().untilAsserted(() -> assertThat(cli("HKEYS", base + "e:all%3Aitems:\"" + scope + "\"/42")
                        .lines())
                .contains("v1:" + RECORD_VARIANT + ":", "g:cache:\"all:items\"/\"adopted " + scope + "\""));
    }

    @ParameterizedTest
    @ValueSource(strings = {"g:cache:\"all:items\"", "a:c:all%3Aitems"})
    void eachScopeIsClearedOnceEvenAfterTheReleasesKeysHaveExpired(String trace) {
        cli("SET", base + trace, "1");
        cli("MSET", prefixOf("acme") + 1, "old", prefixOf("globex") + 1, "old");
        Items items = withTenants();

        List<String> loaded = results(callers(10, i -> items.find(1)));
        assertThat(loaded).doesNotContain("old");
        await().untilAsserted(() ->
                assertThat(cli("HKEYS", cleared).lines()).containsExactlyInAnyOrder("held", "s:" + prefixOf("acme")));
        assertThat(Long.parseLong(cli("TTL", cleared))).isBetween(29 * 86_400L, 30 * 86_400L);
        assertThat(withTenants().find(1)).isIn(loaded);

        cli("DEL", base + trace);
        assertThat(call(() -> {
                            TENANT.set("globex");
                            return items.find(1);
                        })
                        .get())
                .isNotEqualTo("old");
    }

    @Test
    void aCacheWhoseKeysHaveNoPrefixOfTheirOwnIsNotCleared() {
        cli("SET", generation, "1");
        cli("SET", prefix + "-shop:session", "kept");

        start(keys -> keys.computePrefixWith(name -> prefix + "-shop:"))
                .bean(Items.class)
                .find(1);
        assertThat(cli("GET", prefix + "-shop:session")).isEqualTo("kept");

        start(RedisCacheConfiguration::disableKeyPrefix).bean(Items.class).find(prefix);
        assertThat(cli("GET", prefix + "-shop:session")).isEqualTo("kept");
    }
}
