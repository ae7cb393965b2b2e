package io.stampede.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.awaitility.Awaitility.await;

import io.stampede.Mode;
import io.stampede.StampedeCache;
import io.stampede.StampedeSafe;
import io.stampede.core.store.Change;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Node;
import io.stampede.fixture.Products;
import io.stampede.fixture.Tenant;
import io.stampede.objects.key.Groups;
import io.stampede.objects.key.Keys;
import io.stampede.redis.protocol.InvalidationMessage;
import io.stampede.redis.protocol.KeyLayout;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.IntConsumer;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/**
 * Format 1, as docs/contributing/redis-format.md gives it. Old and new nodes share these keys, fields and messages during a deploy, so
 * nothing here may change: a new format gets new fields beside these, and tests of its own.
 */
class FormatTest extends FleetTest {

    private static final String STRING_VARIANT = "9bbdc8eeb54c57c9";
    private static final String GOLDEN_PAYLOAD = "012390a33a9bbdc8eeb54c57c900000218676f6c64656e";

    private final String base = prefix + ":{0}:";

    @Test
    void anEntryOfFormatOneIsReadAndEvicted() {
        Node node = app(Mode.LEASE, Products.class).start();
        String key = base + "e:products:42";
        try (RedisConnection redis = node.bean(RedisConnectionFactory.class).getConnection()) {
            byte[] payload = HexFormat.of().parseHex(GOLDEN_PAYLOAD);
            byte[] value = ByteBuffer.allocate(40 + payload.length)
                    .putDouble(redis.serverCommands().time(TimeUnit.MICROSECONDS) - 5e6)
                    .putDouble(600e6)
                    .putDouble(600e6)
                    .putDouble(4e5)
                    .putDouble(0.25)
                    .put(payload)
                    .array();
            redis.hashCommands().hSet(key.getBytes(UTF_8), ("v1:" + STRING_VARIANT + ":").getBytes(UTF_8), value);
        }
        sharedRedis().cli("HSET", key, "s:" + STRING_VARIANT, "7", "g:cache:\"products\"", "9");
        sharedRedis().cli("SET", base + "g:cache:\"products\"", "9");

        assertThat(node.bean(Products.class).find(42)).isEqualTo("golden");
        var entry =
                node.engine("products").typedCaches().get(0).store().peek(42L).entry();
        assertThat(entry.delta()).isEqualTo(4e8);
        assertThat(Duration.ofNanos(entry.age(System.nanoTime())))
                .isBetween(Duration.ofSeconds(5), Duration.ofSeconds(60));

        node.cache("products").evict(42);
        assertThat(sharedRedis().cli("EXISTS", key)).isEqualTo("0");
    }

    @Test
    void anEntryIsWrittenInFormatOne() {
        Node node = app(Mode.LEASE, Products.class, Tenant.class)
                .properties(
                        "stampede.defaults.stale-if-error=1m",
                        "stampede.defaults.upstream=Main-DB",
                        "stampede.upstreams.main-db.rate=5/1m")
                .start();
        String key = base + "e:products:\"acme\"/42";
        List<String> whileLoading = new ArrayList<>();

        Tenant.as(
                "acme",
                () -> node.cache("products").get(42, () -> {
                    whileLoading.addAll(
                            sharedRedis().cli("HGETALL", key).lines().toList());
                    return "golden";
                }));

        assertThat(whileLoading)
                .hasSize(8)
                .contains("l:" + STRING_VARIANT)
                .anyMatch(field -> field.matches("t:\\d+"))
                .anyMatch(lease -> lease.matches("\\d{16} \\d+ 1"))
                .anyMatch(ticket -> ticket.matches("\\d{16} \\d{16} " + STRING_VARIANT));
        assertThat(sharedRedis().cli("HKEYS", key).lines())
                .containsExactlyInAnyOrder(
                        "v1:" + STRING_VARIANT + ":",
                        "s:" + STRING_VARIANT,
                        "g:cache:\"products\"",
                        "g:cache:\"products\"/\"acme\"");
        assertThat(sharedRedis().cli("KEYS", prefix + "*").lines())
                .contains(key, base + "nodes", base + "stamps", base + "u:maindb", base + "u:maindb:quota")
                .allSatisfy(each -> assertThat(sharedRedis().cli("PTTL", each))
                        .as("the expiry of %s", each)
                        .isNotEqualTo("-1"));
        assertThat(Long.parseLong(sharedRedis().cli("TTL", key))).isBetween(600L, 661L);
        try (RedisConnection redis = node.bean(RedisConnectionFactory.class).getConnection()) {
            byte[] value =
                    redis.hashCommands().hGet(key.getBytes(UTF_8), ("v1:" + STRING_VARIANT + ":").getBytes(UTF_8));
            ByteBuffer header = ByteBuffer.wrap(value);
            assertThat(header.getDouble())
                    .isCloseTo((double) redis.serverCommands().time(TimeUnit.MICROSECONDS), within(60e6));
            assertThat(List.of(header.getDouble(), header.getDouble())).containsExactly(600e6, 660e6);
            assertThat(HexFormat.of().formatHex(value, 40, value.length)).isEqualTo(GOLDEN_PAYLOAD);
        }
    }

    @Test
    void anEntryRecordsTheKeyGroupOfAnInnerEntry() {
        Node node = app(Mode.LEASE, Products.class).start();
        String group = "g:cache:\"products\"#7";

        node.cache("products").get(42, () -> node.bean(Products.class).find(7));

        assertThat(sharedRedis().cli("HGET", base + "e:products:42", group))
                .isNotBlank()
                .isEqualTo(sharedRedis().cli("GET", base + group));
        node.cache("products").evict(7);
        assertThat(sharedRedis().cli("EXISTS", base + group)).isEqualTo("0");
    }

    @Test
    void aValueThatStaysInTheProcessLeavesOnlyAWaiver() {
        Node node = app(Mode.LEASE, Products.class)
                .properties("stampede.redis.max-value-size=1KB")
                .start();
        String key = base + "e:products:42";
        String waiver = "l:" + STRING_VARIANT + ":waived";

        node.cache("products").get(42, () -> "large".repeat(1000));

        assertThat(sharedRedis().cli("HKEYS", key).lines().filter(field -> !field.startsWith("t:")))
                .containsExactlyInAnyOrder(waiver, "g:cache:\"products\"");
        assertThat(sharedRedis().cli("HGET", key, waiver)).matches("\\d{16} ?");
        assertThat(Long.parseLong(sharedRedis().cli("TTL", key))).isBetween(1140L, 1201L);
    }

    @Test
    void theLastReleasesMarkerOutlivesALoadAndGoesWithEveryEviction() {
        StampedeCache cache = app(Mode.LEASE, Products.class).start().cache("products");
        String marker = "l:" + STRING_VARIANT + ":local";
        long now = Long.parseLong(sharedRedis().cli("TIME").lines().findFirst().orElseThrow()) * 1_000_000;
        List<IntConsumer> evictions = List.of(cache::evict, cache::expire, id -> cache.put(id, "put"));

        for (int id = 0; id < evictions.size(); id++) {
            String key = base + "e:products:" + id;
            String value = (now + 600_000_000) + " 7 " + now + " 0 0";
            sharedRedis().cli("HSET", key, marker, value);
            assertThat(cache.get(id, () -> "loaded")).isEqualTo("loaded");
            assertThat(sharedRedis().cli("HKEYS", key)).contains("v1:");
            assertThat(sharedRedis().cli("HGET", key, marker)).isEqualTo(value);

            evictions.get(id).accept(id);

            assertThat(sharedRedis().cli("HEXISTS", key, marker)).isEqualTo("0");
        }
    }

    static class Tagged {
        @StampedeSafe(name = "tagged", ttl = "10m", tags = "'all'")
        public String find(long id) {
            return "value " + id;
        }
    }

    @Test
    void theRosterAndTheLogRecordNodesAndEvictions() {
        Node node = app(Mode.LEASE, Products.class, Tagged.class).start();
        String id = node.redis().node();
        String roster = base + "nodes";

        node.cache("products").evict(42);

        String epoch = sharedRedis().cli("HGET", roster, "epoch");
        assertThat(sharedRedis().cli("HGET", base + "log", "1"))
                .matches("E 0 " + epoch + " 1 " + id + " \\w+\nEVICT products 42");
        assertThat(Long.parseLong(sharedRedis().cli("TTL", base + "log"))).isBetween(1L, 60L);
        assertThat(sharedRedis().cli("HGET", roster, "w:" + id)).matches("\\d{16} \\d{16}");
        assertThat(sharedRedis().cli("HGET", roster, "verified")).matches("\\d{16}");
        await().untilAsserted(() -> assertThat(
                        sharedRedis().cli("HMGET", roster, "c:cache:\"products\"", "t:cache:\"tagged\""))
                .matches("\\d{16}\n\\d{16}"));

        node.context().close();

        assertThat(sharedRedis().cli("HKEYS", roster).lines()).doesNotContain("w:" + id);
        assertThat(sharedRedis().cli("HGET", roster, "unlisted")).matches("\\d{16}");
    }

    @Test
    void namesStayTextAndFallInTheSamePartitionsAndBuckets() {
        KeyLayout cluster = new KeyLayout("my{app}", true);

        assertThat(new KeyLayout("shop:", false).entry(KeyLayout.name("a:b c"), Keys.of("{x}")))
                .isEqualTo(new KeyLayout.Location(0, "shop:{0}:e:a%3Ab%20c:\"{x}\"", 4025));
        assertThat(cluster.entry("products", 42L))
                .isEqualTo(new KeyLayout.Location(10, "my%7Bapp%7D:{63}:e:products:42", 1531));
        assertThat(cluster.group("g").stream()
                        .map(location -> location.key().replaceAll(".*\\{|}.*", ""))
                        .collect(Collectors.joining(" ")))
                .isEqualTo("10 3 61 43 11 2 60 42 12 1 63 41 13 0 62 40");
        assertThat(List.of(cluster.events(), cluster.inbox("n")))
                .containsExactly("my%7Bapp%7D:events", "my%7Bapp%7D:node:n");
    }

    @Test
    void groupsKeepTheirNames() {
        assertThat(Groups.ofEntry("c", "s", false, List.of("t")))
                .containsExactly("cache:\"c\"", "cache:\"c\"/\"s\"", "tag:\"t\"", "tag:\"t\"/\"s\"");
        assertThat(Groups.ofEntry("c", null, true, null)).containsExactly("cache:\"c\"", "tag:*", "shared-tag:*");
    }

    @Test
    void announcementsKeepTheirForm() {
        List<Change> changes = List.of(
                new Change.Evict("a b+", Keys.scoped("s", 1L)),
                new Change.Expire("c", "x y"),
                new Change.EvictGroup("tag:\"t\""));
        String lines = "\nEVICT a%20b%2B \"s\"/1\nEXPIRE c \"x y\"\nDROP tag:\"t\"";

        InvalidationMessage parsed = InvalidationMessage.parse("E 3 epoch 17 node id" + lines);

        assertThat(InvalidationMessage.lines(changes)).isEqualTo(lines);
        assertThat(parsed).isEqualTo(new InvalidationMessage(3, "epoch", 17, "node", "id", lines));
        assertThat(parsed.changes()).isEqualTo(changes);
    }
}
