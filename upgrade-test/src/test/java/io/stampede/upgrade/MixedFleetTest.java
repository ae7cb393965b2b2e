package io.stampede.upgrade;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.stampede.upgrade.Node.Call;
import io.stampede.upgrade.app.Product;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.params.provider.Arguments;

/** A test of the two nodes. All tests share them, so each takes its keys from {@link #newId}. */
abstract class MixedFleetTest {

    static {
        Awaitility.setDefaultPollInterval(Duration.ofMillis(5));
    }

    /** Started on first use. The nodes load the test classes too, to run their lambdas, and must not start a fleet. */
    private static final class Shared {
        static final MixedFleet FLEET = MixedFleet.start();
    }

    private static final AtomicLong IDS = new AtomicLong();

    static List<Arguments> directions() {
        return List.of(
                arguments(Shared.FLEET.release(), Shared.FLEET.current()),
                arguments(Shared.FLEET.current(), Shared.FLEET.release()));
    }

    static Node release() {
        return Shared.FLEET.release();
    }

    static Node current() {
        return Shared.FLEET.current();
    }

    static long newId() {
        return IDS.incrementAndGet();
    }

    /**
     * Reads until the node answers from its near cache, and returns the answer. A read from Redis decodes a new object,
     * so only a near copy gives the same instance twice.
     */
    static Product nearCopy(Node node, Call<Product> read) {
        node.awaitThat("a near copy is served", app -> isSameInstance(read.on(app), read.on(app)));
        return node.get(read);
    }

    private static boolean isSameInstance(Object one, Object other) {
        return one == other;
    }

    @BeforeEach
    void forgetEarlierLoads() {
        Shared.FLEET.nodes().forEach(node -> node.run(app -> app.database().reset()));
    }

    /** A node that fails to understand Redis works alone, which could pass for a correct reload. */
    @AfterEach
    void neitherNodeHasLostRedis() {
        for (Node node : Shared.FLEET.nodes()) {
            node.releaseLoads();
            int outages = node.get(app -> app.meter("stampede.redis.outages"));
            assertThat(outages).as("outages of %s", node).isZero();
        }
    }
}
