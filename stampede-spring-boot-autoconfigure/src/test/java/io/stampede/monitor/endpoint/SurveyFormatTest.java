package io.stampede.monitor.endpoint;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.stampede.Mode;
import io.stampede.core.store.Peers;
import io.stampede.fixture.Node;
import io.stampede.fixture.Products;
import io.stampede.monitor.fleet.Tree;
import io.stampede.monitor.fleet.TreeCodec;
import io.stampede.monitor.stats.KeyOrder;
import io.stampede.objects.key.Keys;
import java.util.Arrays;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.springframework.boot.actuate.endpoint.SecurityContext;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** Surveys and fingerprints, as docs/contributing/redis-format.md gives them. Nodes of different releases rely on these. */
class SurveyFormatTest extends OperatorTest {

    private static final String SECRET = "0123456789abcdef0123456789abcdef";
    private static final String QUESTION =
            "eJw1js8KwjAMxiNrZSefxaEyPHoRRHeaLzDb6MJmK01V9vauKeYQfl/+fEkDAGU7JzWQswm06UyPiZYfwi+GZsYi6Z"
                    + "IR+YwTX7Oih0N7ckfZCn5EPswEsspoAsaEq11ttt1mvcf7raor6coJmV6I1St4+zaRkygGnNq/j2IfxEX1lNt6pCfF"
                    + "C+TQUnLeGfkYflRZK+I=";

    private final String base = prefix + ":{0}:";

    @Test
    void aSecretGivesTheSameFingerprintsInEveryRelease() {
        Fingerprints fingerprints = new Fingerprints(SECRET.getBytes(UTF_8));

        assertThat(fingerprints.secretId()).isEqualTo("57c4a309efb171");
        assertThat(List.of("42", "\"abc\"", "[42,\"red\"]", "\"acme\"/42"))
                .map(key -> fingerprints.of(Keys.parse(key)))
                .containsExactly(
                        "fp-5a83b12d0412db185", "fp-14085a2e97898b388", "fp-7e39a8077506c0892", "fp-c87890ecf03a3dd39");
    }

    @Test
    void everyKindOfValueIsReadAndDamageIsNoticed() {
        byte[] golden =
                HexFormat.of().parseHex("789cf3656060600c0611898e4092d5870102185dec1f4058216e2069a6c32b01578e0555");
        Tree tree = new Tree(Map.of("a", List.of(1L, 0.5, true, false, "é")));

        assertThat(TreeCodec.decode(golden)).contains(tree);
        assertThat(TreeCodec.encode(tree).flatMap(TreeCodec::decode)).contains(tree);
        for (int length = 0; length < golden.length; length++) {
            assertThat(TreeCodec.decode(Arrays.copyOf(golden, length))).isEmpty();
        }
    }

    @Test
    void aQuestionIsAnsweredInItsSurvey() {
        Node node = watched(app(Mode.LEASE, Products.class)).start();
        node.bean(Products.class).find(42);
        sharedRedis().cli("SET", base + "secret", SECRET);
        sharedRedis().cli("HSET", base + "q:abc", "asked", "17");
        byte[] field = ("n:" + node.redis().node()).getBytes(UTF_8);

        sharedRedis().cli("PUBLISH", prefix + ":events", "Q abc 17 " + QUESTION);

        try (RedisConnection redis = node.bean(RedisConnectionFactory.class).getConnection()) {
            byte[] answer = await().until(
                            () -> redis.hashCommands().hGet((base + "q:abc").getBytes(UTF_8), field), Objects::nonNull);
            Tree cache = TreeCodec.decode(answer)
                    .orElseThrow()
                    .tree("overview")
                    .trees("caches")
                    .get(0);
            assertThat(cache.fields()).containsEntry("name", "products").containsEntry("loads", 1L);
            assertThat(cache.trees("keys").get(0).text("key")).isEqualTo("42");
        }
        assertThat(sharedRedis().cli("HGET", base + "q:abc", "count")).isEqualTo("1");
        assertThat(node.bean(NodeReporter.class).keys().secretId()).isEqualTo("57c4a309efb171");
        Tree golden = TreeCodec.decode(Base64.getDecoder().decode(QUESTION)).orElseThrow();
        assertThat(Tree.of(SurveyQuestion.from(golden))).isEqualTo(golden);
    }

    @Test
    void nodesThatAskTheSameShareOneSurveyWhichExpires() {
        List<Node> nodes = watched(app(Mode.LEASE, Products.class)).start(2);
        byte[] question = Base64.getDecoder().decode(QUESTION);

        Peers.PeerReplies first =
                nodes.get(0).bean(NodeReporter.class).peers().ask(question).join();
        String key = sharedRedis().cli("KEYS", base + "q:*");
        assertThat(key).matches(".*:q:[0-9a-f]{40}");
        assertThat(Long.parseLong(sharedRedis().cli("PTTL", key))).isBetween(1L, 3001L);
        sharedRedis().cli("HSET", key, "n:" + nodes.get(0).redis().node(), "marked");
        Peers.PeerReplies second =
                nodes.get(1).bean(NodeReporter.class).peers().ask(question).join();

        assertThat(first.peers()).hasSize(2).allMatch(peer -> peer.status() == Peers.AnswerStatus.ANSWERED);
        assertThat(second.peers()).map(peer -> new String(peer.answer(), UTF_8)).contains("marked");
        assertThat(Long.parseLong(sharedRedis().cli("PTTL", base + "secret"))).isGreaterThan(604_000_000);
    }

    @Test
    void aNodeThatIsAloneAnswersWithoutASurvey() {
        Node node = watched(app(Mode.LEASE, Products.class)).start();

        for (long id = 1; id <= 2; id++) {
            node.bean(Products.class).find(id);
            Tree all = node.bean(FleetReporter.class).overview(ReportScope.FLEET, SecurityContext.NONE);
            assertThat(all.tree("fleet").fields())
                    .containsEntry("complete", true)
                    .containsEntry("nodes", 1L);
            assertThat(all.trees("nodes").get(0).fields()).containsEntry("loads", id);
        }
        assertThat(sharedRedis().cli("KEYS", base + "q:*")).isBlank();
    }

    @Test
    void aReportThatIsTooLargeLosesKeysAndSaysSo() {
        Node node = watched(app(Mode.LEASE, WebApp.Shop.class))
                .properties("stampede.caches.users.mode=local", "stampede.upstreams.db.concurrency=8")
                .start(2)
                .get(0);
        Random random = new Random(1);
        byte[] noise = new byte[150];
        for (int i = 0; i < 1000; i++) {
            random.nextBytes(noise);
            node.bean(WebApp.Shop.class).user(Base64.getEncoder().encodeToString(noise));
        }

        Tree users = node.bean(FleetReporter.class)
                .cache(ReportScope.FLEET, "users", "", KeyOrder.HITS, 1000, SecurityContext.NONE);

        assertThat(users.list("keys")).hasSizeBetween(100, 500);
        assertThat(users.trees("nodes").get(0).text("message")).contains("left out some keys");
    }
}
