package io.stampede.redis;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.lettuce.core.RedisClient;
import io.lettuce.core.protocol.ProtocolVersion;
import io.lettuce.core.pubsub.RedisPubSubAdapter;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnection;
import io.stampede.Mode;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Node;
import io.stampede.fixture.Products;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.data.redis.autoconfigure.LettuceClientOptionsBuilderCustomizer;

/** The messages of format 1, with the test in the part of a node of another release. */
class MessagesTest extends FleetTest {

    private final BlockingQueue<String> heard = new LinkedBlockingQueue<>();

    @ParameterizedTest
    @CsvSource({"lettuce, RESP3", "lettuce, RESP2", "jedis, RESP2"})
    void aNodeDropsItsCopyAndConfirms(String client, ProtocolVersion protocol) throws InterruptedException {
        Node node = app(Mode.LEASE, Products.class)
                .properties("spring.data.redis.client-type=" + client)
                .bean(LettuceClientOptionsBuilderCustomizer.class, options -> options.protocolVersion(protocol))
                .start();
        listenTo("node:other");

        for (String id : new String[] {"first", "second"}) {
            node.bean(Products.class).find(42);
            assertThat(knows42(node)).isTrue();

            announceEvictionOf42(id);

            assertThat(heard.poll(30, SECONDS))
                    .isEqualTo("A " + id + " " + node.redis().node());
            assertThat(knows42(node)).isFalse();
        }
    }

    @Test
    void aNodeWithoutCopiesSendsNoConfirmation() throws InterruptedException {
        Node without = app(Mode.LEASE, Products.class)
                .properties("stampede.defaults.near-cache=false")
                .start();
        await("it has subscribed")
                .until(() -> sharedRedis()
                        .cli("PUBSUB", "NUMSUB", prefix + ":events")
                        .endsWith("\n1"));
        listenTo("node:other");
        without.bean(Products.class).find(42);
        assertThat(knows42(without)).isTrue();

        announceEvictionOf42("unanswered");
        await("it has heard").until(() -> !knows42(without));
        Node with = app(Mode.LEASE, Products.class).start();
        announceEvictionOf42("answered");

        assertThat(heard.poll(30, SECONDS))
                .isEqualTo("A answered " + with.redis().node());
    }

    @Test
    void evictionsAreAnnouncedInOrderWhateverTheirKind() throws InterruptedException {
        Node node = app(Mode.LEASE, Products.class).start();
        listenTo("events");
        String sender = " " + node.redis().node() + " \\p{XDigit}{16}\n";

        node.cache("products").evict(42);
        node.cache("products").expire("x");
        node.cache("products").put(7, "seven");
        node.cache("products").clear();

        assertThat(heard.poll(30, SECONDS)).matches("E 0 a 1" + sender + "EVICT products 42");
        assertThat(heard.poll(30, SECONDS)).matches("E 0 a 2" + sender + "EXPIRE products \"x\"");
        assertThat(heard.poll(30, SECONDS)).matches("E 0 a 3" + sender + "EVICT products 7");
        assertThat(heard.poll(30, SECONDS)).matches("E 0 a 4" + sender + "DROP cache:\"products\"");
    }

    private void announceEvictionOf42(String id) {
        sharedRedis().cli("PUBLISH", prefix + ":events", "E 0 b 1 other " + id + "\nEVICT products 42");
    }

    private static boolean knows42(Node node) {
        return node.engine("products").shelves().get(0).store().peek(42L).entry() != null;
    }

    private void listenTo(String channel) {
        StatefulRedisPubSubConnection<String, String> connection = closing(
                        RedisClient.create("redis://" + sharedRedis().address()))
                .connectPubSub();
        connection.addListener(new RedisPubSubAdapter<>() {
            @Override
            public void message(String from, String message) {
                heard.add(message);
            }
        });
        connection.sync().subscribe(prefix + ":" + channel);
    }
}
