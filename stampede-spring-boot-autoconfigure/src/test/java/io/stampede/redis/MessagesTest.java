package io.stampede.redis;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.as;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.InstanceOfAssertFactories.STRING;
import static org.awaitility.Awaitility.await;

import io.lettuce.core.RedisClient;
import io.lettuce.core.protocol.ProtocolVersion;
import io.lettuce.core.pubsub.RedisPubSubAdapter;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnection;
import io.stampede.Mode;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Node;
import io.stampede.fixture.Products;
import io.stampede.testing.RedisProxy;
import io.stampede.testing.RedisServer;
import io.stampede.testing.Slow;
import java.time.Duration;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.data.redis.autoconfigure.LettuceClientOptionsBuilderCustomizer;

/** The messages of format 1, with the test in the part of a node of another release. */
@Slow
class MessagesTest extends FleetTest {

    private final BlockingQueue<String> received = new LinkedBlockingQueue<>();

    @ParameterizedTest
    @CsvSource({"lettuce, RESP3", "lettuce, RESP2", "jedis, RESP2"})
    void aNodeDropsItsCopyAndConfirms(String client, ProtocolVersion protocol) throws InterruptedException {
        Node node = app(Mode.LEASE, Products.class)
                .properties("spring.data.redis.client-type=" + client, "spring.data.redis.client-name=" + prefix)
                .bean(LettuceClientOptionsBuilderCustomizer.class, options -> options.protocolVersion(protocol))
                .start();
        listenTo(sharedRedis(), "node:other");

        for (String id : new String[] {"first", "second"}) {
            node.bean(Products.class).find(42);
            assertThat(knows42(node)).isTrue();

            announceEvictionOf42(sharedRedis(), id);

            assertThat(received.poll(30, SECONDS))
                    .isEqualTo("A " + id + " " + node.redis().node());
            assertThat(knows42(node)).isFalse();
        }
        assertThat(sharedRedis().cli("CLIENT", "LIST", "TYPE", "pubsub").lines())
                .filteredOn(connection -> connection.contains("name=" + prefix))
                .singleElement(as(STRING))
                .contains(protocol == ProtocolVersion.RESP3 ? "cmd=publish" : "cmd=subscribe");
    }

    @Test
    void aSubscriptionThatIsLeftOnAReplicaStillConfirms() throws InterruptedException {
        RedisServer primary = closing(RedisServer.start());
        RedisServer replica = closing(primary.startReplica());
        RedisProxy address = closing(new RedisProxy(primary));
        Node node = app(Products.class)
                .onRedis(address.properties())
                .properties("stampede.redis.timeout=3s")
                .start();
        address.redirect(replica);
        primary.cli("CLIENT", "KILL", "TYPE", "pubsub");
        awaitSubscriber(replica);
        listenTo(primary, "node:other");

        // Again and again, since the subscription may be replaced once more before it has applied the eviction a ping.
        await("a confirmation").pollInterval(Duration.ofMillis(100)).until(() -> {
            announceEvictionOf42(primary, "replicated");
            return !received.isEmpty();
        });

        assertThat(received.take()).isEqualTo("A replicated " + node.redis().node());
    }

    /** It would send no confirmation, so every eviction would wait for it. */
    @Test
    void aNodeWithoutCopiesSeemsToHoldALeaseOnlyBrieflyOnceRedissClockHasGoneBack() {
        Node node = app(Mode.LEASE, Products.class)
                .properties("stampede.defaults.near-cache=false")
                .start();
        String roster = prefix + ":{0}:nodes";
        String field = "n:" + node.redis().node();
        long inAnHour =
                (Long.parseLong(sharedRedis().cli("TIME").lines().findFirst().orElseThrow()) + 3600) * 1_000_000;

        sharedRedis().cli("HSET", roster, field, inAnHour + " " + inAnHour);

        await("its lease has ended").until(() -> {
            String[] times = sharedRedis().cli("HGET", roster, field).split(" ", -1);
            return Long.parseLong(times[1]) < inAnHour && times[0].equals(times[1]);
        });
    }

    @Test
    void aNodeWithoutCopiesSendsNoConfirmation() throws InterruptedException {
        Node without = app(Mode.LEASE, Products.class)
                .properties("stampede.defaults.near-cache=false")
                .start();
        awaitSubscriber(sharedRedis());
        listenTo(sharedRedis(), "node:other");
        without.bean(Products.class).find(42);
        assertThat(knows42(without)).isTrue();

        announceEvictionOf42(sharedRedis(), "unanswered");
        await("it has applied the eviction").until(() -> !knows42(without));
        Node with = app(Mode.LEASE, Products.class).start();
        announceEvictionOf42(sharedRedis(), "answered");

        assertThat(received.poll(30, SECONDS))
                .isEqualTo("A answered " + with.redis().node());
    }

    @Test
    void evictionsAreAnnouncedInOrderWhateverTheirKind() throws InterruptedException {
        Node node = app(Mode.LEASE, Products.class).start();
        listenTo(sharedRedis(), "events");
        String sender = " " + node.redis().node() + " \\p{XDigit}{16}\n";

        node.cache("products").evict(42);
        node.cache("products").expire("x");
        node.cache("products").put(7, "seven");
        node.cache("products").clear();

        assertThat(received.poll(30, SECONDS)).matches("E 0 a 1" + sender + "EVICT products 42");
        assertThat(received.poll(30, SECONDS)).matches("E 0 a 2" + sender + "EXPIRE products \"x\"");
        assertThat(received.poll(30, SECONDS)).matches("E 0 a 3" + sender + "EVICT products 7");
        assertThat(received.poll(30, SECONDS)).matches("E 0 a 4" + sender + "DROP cache:\"products\"");
    }

    private void awaitSubscriber(RedisServer redis) {
        await("the node has subscribed")
                .until(() -> redis.cli("PUBSUB", "NUMSUB", prefix + ":events").endsWith("\n1"));
    }

    private void announceEvictionOf42(RedisServer redis, String id) {
        redis.cli("PUBLISH", prefix + ":events", "E 0 b 1 other " + id + "\nEVICT products 42");
    }

    private static boolean knows42(Node node) {
        return node.engine("products").typedCaches().get(0).store().peek(42L).entry() != null;
    }

    private void listenTo(RedisServer redis, String channel) {
        StatefulRedisPubSubConnection<String, String> connection =
                closing(RedisClient.create("redis://" + redis.address())).connectPubSub();
        connection.addListener(new RedisPubSubAdapter<>() {
            @Override
            public void message(String from, String message) {
                received.add(message);
            }
        });
        connection.sync().subscribe(prefix + ":" + channel);
    }
}
