package io.stampede.monitor.endpoint;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.stampede.fixture.Database;
import io.stampede.monitor.endpoint.WebApp.Shop;
import io.stampede.monitor.fleet.TreeCodec;
import io.stampede.testing.RedisServer;
import io.stampede.testing.Slowest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import tools.jackson.databind.JsonNode;

/** Whole applications on one Redis, asked over HTTP. The fleet grows and breaks as the tests go on, so they have an order. */
@Slowest
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class FleetHttpTest {

    private static final String ALL = "/actuator/stampede?scope=fleet";
    private static final String PRODUCTS = "/actuator/stampede/products?scope=fleet";
    private static final String USERS = "/actuator/stampede/users";
    private static final String ROSTER = "shop:{0}:nodes";

    private static final List<WebApp> apps = new ArrayList<>();
    private static RedisServer redis;
    private static WebApp one;
    private static WebApp two;
    private static WebApp hiding;

    @BeforeAll
    static void startTwoNodes() {
        redis = RedisServer.start();
        one = start("management.endpoint.stampede.show-keys=always");
        two = start("management.endpoint.stampede.show-keys=always");
        await().untilAsserted(() ->
                assertThat(redis.cli("PUBSUB", "NUMSUB", "shop:events")).endsWith("2"));
    }

    @AfterAll
    static void stop() {
        apps.forEach(WebApp::close);
        redis.close();
    }

    private static WebApp start(String... properties) {
        WebApp app = new WebApp(WebApp.builder()
                .properties(redis.properties())
                .properties(
                        "spring.application.name=shop",
                        "stampede.redis.timeout=1s",
                        "stampede.caches.products.mode=lease",
                        "stampede.caches.products.ttl=1h",
                        "stampede.caches.users.mode=local",
                        "stampede.caches.users.ttl=1h",
                        "management.endpoints.web.exposure.include=stampede,stampededashboard",
                        "management.endpoint.stampede.access=unrestricted")
                .properties(properties)
                .run());
        apps.add(app);
        return app;
    }

    private static String id(WebApp app) {
        return app.json("/actuator/stampede").at("/node/id").asString();
    }

    private static List<String> each(JsonNode list, String field) {
        return list.valueStream().map(item -> item.path(field).asString()).toList();
    }

    private static JsonNode row(JsonNode report, String id) {
        return report.get("nodes").get(each(report.get("nodes"), "id").indexOf(id));
    }

    private static void eventually(WebApp app, String path, Consumer<JsonNode> check) {
        await().atMost(Duration.ofSeconds(20)).ignoreExceptions().untilAsserted(() -> check.accept(app.json(path)));
    }

    private static List<String> answersInRedis(WebApp app) {
        byte[] field = ("n:" + id(app)).getBytes(UTF_8);
        try (RedisConnection connection = app.bean(RedisConnectionFactory.class).getConnection()) {
            return connection.keyCommands().keys("*:q:*".getBytes(UTF_8)).stream()
                    .map(key -> connection.hashCommands().hGet(key, field))
                    .filter(Objects::nonNull)
                    .map(answer -> TreeCodec.decode(answer).orElseThrow().toString())
                    .toList();
        }
    }

    @Test
    @Order(1)
    void nothingLiesInRedisUntilSomebodyAsks() {
        assertThat(redis.cli("KEYS", "*:q:*") + redis.cli("KEYS", "*secret")).isBlank();
        assertThat(one.json("/actuator/stampede").has("nodes")).isFalse();
        assertThat(one.status("GET", "/actuator/stampede?scope=all")).isEqualTo(400);
        assertThat(one.status("GET", PRODUCTS + "&limit=1001")).isEqualTo(400);
        assertThat(one.status("GET", PRODUCTS + "&key=abc")).isEqualTo(400);
        assertThat(one.status("GET", "/actuator/stampede/none?scope=fleet")).isEqualTo(404);
        assertThat(one.status("GET", "/actuator/stampede/none?scope=FLEET")).isEqualTo(404);
    }

    @Test
    @Order(2)
    void anyNodeGivesTheTotalsAndTheHottestKeysOfAll() {
        // Key 7 is second on each node, and first in the fleet.
        IntStream.range(0, 31).forEach(i -> one.bean(Shop.class).product(1));
        IntStream.range(0, 21).forEach(i -> one.bean(Shop.class).product(7));
        IntStream.range(0, 26).forEach(i -> two.bean(Shop.class).product(2));
        IntStream.range(0, 20).forEach(i -> two.bean(Shop.class).product(7));
        one.bean(Shop.class).user("ann");
        two.bean(Shop.class).user("ann");

        for (WebApp app : List.of(one, two)) {
            JsonNode products = app.json(PRODUCTS + "&limit=2");
            assertThat(products.at("/fleet/complete").asBoolean()).isTrue();
            assertThat(products.get("hits").asLong()).isEqualTo(95);
            assertThat(products.get("loads").asLong()).isEqualTo(3);
            assertThat(each(products.get("keys"), "key")).containsExactly("7", "1");
            assertThat(each(products.get("keys"), "hits")).containsExactly("40", "30");
            assertThat(products.at("/keys/0/loads").asLong()).isEqualTo(1);
            assertThat(products.at("/keys/0/deltaMillis").asDouble()).isPositive();
            assertThat(row(products, id(one)).get("hits").asLong()).isEqualTo(50);
            assertThat(row(products, id(two)).get("hits").asLong()).isEqualTo(45);
        }

        JsonNode all = two.json(ALL);
        assertThat(each(all.get("nodes"), "id")).containsExactly(id(two), id(one));
        assertThat(all.at("/upstreams/0/concurrency").asInt()).isEqualTo(8);
        JsonNode users = all.get("caches").get(each(all.get("caches"), "name").indexOf("users"));
        assertThat(users.get("entries").asInt()).isEqualTo(2);
        assertThat(users.at("/settings/ttlMillis").asLong()).isEqualTo(3_600_000);
        assertThat(each(users.get("advice"), "code")).containsExactly("SELF_INVOCATION");
        assertThat(users.at("/advice/0/nodes")).hasSize(2);
        assertThat(users.propertyNames())
                .containsAll(one.json("/actuator/stampede").at("/caches/0").propertyNames());
    }

    @Test
    @Order(3)
    void aNewHitShowsOnAnotherNodeOnceTheSurveyHasEnded() {
        String path = PRODUCTS + "&limit=3";
        long hits = one.json(path).get("hits").asLong();
        one.bean(Shop.class).product(1);

        eventually(two, path, report -> assertThat(report.get("hits").asLong()).isEqualTo(hits + 1));
    }

    @Test
    @Order(4)
    void thePageGetsTheFleetOrTheNodeThatIsPicked() {
        String data = "/actuator/stampededashboard?part=data";
        JsonNode all = one.json(data);
        JsonNode picked = one.json(data + "&node=" + id(two));

        assertThat(all.at("/overview/caches/0/loads").asInt()).isEqualTo(3);
        assertThat(all.at("/history/hits")).hasSameSizeAs(all.at("/history/secondsAgo"));
        assertThat(all.at("/panels/0/limit").valueStream().map(JsonNode::asInt)).containsOnly(8);
        assertThat(picked.at("/overview/node/id").asString()).isEqualTo(id(two));
        assertThat(picked.at("/overview/caches/0/loads").asInt()).isEqualTo(1);
    }

    @Test
    @Order(5)
    void aNodeThatHidesKeysLeaksNoneThroughAnotherOrThroughRedis() {
        hiding = start();
        hiding.bean(Shop.class).user("secret@example.com");

        for (WebApp app : List.of(one, hiding)) {
            eventually(app, USERS + "?scope=fleet", users -> {
                assertThat(users.at("/fleet/answered").asInt()).isEqualTo(3);
                assertThat(each(users.get("keys"), "key")).hasSize(2).allMatch(Fingerprints::isFingerprint);
            });
            eventually(app, "/actuator/stampededashboard?part=data&node=" + id(hiding), page -> {
                assertThat(page.get("picked").asString()).isEqualTo(id(hiding));
                assertThat(page.toString()).contains("fp-").doesNotContain("secret@");
            });
            assertThat(app.status("GET", USERS + "?scope=fleet&key=secret@example.com"))
                    .isEqualTo(400);
        }
        assertThat(answersInRedis(hiding)).isNotEmpty().noneMatch(text -> text.contains("secret@"));
    }

    @Test
    @Order(6)
    void aFingerprintFromOneNodeFindsAndEvictsItsKeyThroughAnother() {
        String fingerprint = hiding.json(USERS).at("/keys/0/key").asString();

        assertThat(each(one.json(USERS + "?scope=fleet&key=" + fingerprint).get("keys"), "key"))
                .containsExactly(fingerprint);
        assertThat(one.status("DELETE", USERS + "?key=fp-" + "0".repeat(17))).isEqualTo(404);
        assertThat(one.status("DELETE", USERS + "?key=" + fingerprint)).isEqualTo(204);

        int before = hiding.bean(Database.class).loads();
        hiding.bean(Shop.class).user("secret@example.com");
        assertThat(hiding.bean(Database.class).loads()).isEqualTo(before + 1);
        assertThat(one.json(USERS).get("entries").asInt()).isEqualTo(1);

        two.bean(Shop.class).user("secret@example.com");
        assertThat(two.json(USERS + "?key=" + fingerprint).get("keys")).hasSize(1);
    }

    @Test
    @Order(7)
    void nodesThatCannotAnswerAreNamedWithTheReason() {
        WebApp unexposed = start("management.endpoints.web.exposure.include=health");
        long now = Long.parseLong(redis.cli("TIME").lines().findFirst().orElseThrow()) * 1_000_000;
        long later = now + 60_000_000;
        // What the roster holds of a node that gets no messages, and of a dead one.
        String alive = later + " " + later;
        String dead = (now - 20_000_000) + " " + (now - 20_000_000);
        redis.cli("HSET", ROSTER, "w:dead", dead);

        await().atMost(Duration.ofSeconds(20)).ignoreExceptions().untilAsserted(() -> {
            redis.cli("HSET", ROSTER, "n:deaf", "0 " + later, "w:deaf", alive);
            JsonNode all = one.json(ALL);
            assertThat(each(all.get("nodes"), "status"))
                    .containsExactlyInAnyOrder(
                            "ANSWERED", "ANSWERED", "ANSWERED", "NOT_EXPOSED", "NO_ANSWER", "SILENT");
            assertThat(row(all, "dead").get("silentSeconds").asInt()).isGreaterThanOrEqualTo(20);
            assertThat(all.at("/fleet/complete").asBoolean()).isFalse();
            assertThat(all.at("/fleet/message").asString()).contains("3 of 6");
        });
        assertThat(one.status("DELETE", USERS + "?key=fp-" + "0".repeat(17))).isEqualTo(503);

        // A node may have given up on the dead one by now, which moves its record.
        redis.cli("HDEL", ROSTER, "w:dead", "g:dead", "w:deaf", "n:deaf");
        unexposed.close();
        eventually(
                one,
                ALL,
                all -> assertThat(all.at("/fleet/complete").asBoolean()).isTrue());
    }

    @Test
    @Order(8)
    void anOutageLeavesThisNodesFiguresAndNamesTheOthers() {
        String fingerprint = hiding.json(USERS).at("/keys/0/key").asString();
        redis.kill();

        eventually(one, ALL, all -> {
            assertThat(all.at("/fleet/message").asString()).contains("Redis is out");
            assertThat(each(all.get("nodes"), "status")).containsExactly("ANSWERED", "UNREACHABLE", "UNREACHABLE");
            assertThat(row(all, id(two)).get("process").asString()).isNotEmpty();
            assertThat(all.at("/caches/0/loads").asInt()).isEqualTo(2);
        });

        redis.restart();
        eventually(
                one,
                ALL,
                all -> assertThat(each(all.get("nodes"), "status"))
                        .containsExactly("ANSWERED", "ANSWERED", "ANSWERED"));
        hiding.bean(Shop.class).user("secret@example.com");
        assertThat(each(hiding.json(USERS).get("keys"), "key")).containsExactly(fingerprint);
    }
}
