package io.stampede.redis.eviction;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.fixture.ManualTime;
import io.stampede.redis.protocol.Reply;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class PendingAcksTest {

    private final ManualTime time = new ManualTime();
    private final PendingAcks acks = new PendingAcks();

    @Test
    void anEvictionWithNoOtherLeaseHolderDoesNotWait() {
        assertThat(reply(0, Map.of())).isDone();
    }

    @Test
    void anEvictionWaitsForEveryLeaseHolder() {
        CompletableFuture<?> done = reply(0, Map.of("a", 900, "b", 900));

        acks.acknowledge("a", time.now());
        acks.acknowledge("a stranger", time.now());
        assertThat(done).isNotDone();

        acks.acknowledge("b", time.now());
        assertThat(done).isDone();
    }

    @Test
    void anAckThatOvertakesTheReplyCountsForItsOwnNodeOnly() {
        acks.acknowledge("a", time.now());
        CompletableFuture<?> done = reply(0, Map.of("a", 900, "b", 900));
        assertThat(done).isNotDone();

        acks.acknowledge("b", time.now());
        assertThat(done).isDone();
    }

    @Test
    void aSilentNodeIsAwaitedUntilItsLeaseEnds() {
        CompletableFuture<?> done = reply(0, Map.of("silent", 400, "b", 900));
        acks.acknowledge("b", time.now());

        checkAfter(399);
        assertThat(done).isNotDone();
        checkAfter(1);
        assertThat(done).isDone();
    }

    @Test
    void theNodesOfALostRosterAreAwaitedWhoeverConfirms() {
        CompletableFuture<?> done = reply(700, Map.of("a", 900));
        acks.acknowledge("a", time.now());

        checkAfter(699);
        assertThat(done).isNotDone();
        checkAfter(1);
        assertThat(done).isDone();
    }

    private void checkAfter(int millis) {
        time.advance(Duration.ofMillis(millis));
        acks.check(time.now());
    }

    /** The reply of announce.lua. */
    private CompletableFuture<?> reply(int unknownNodesMillis, Map<String, Integer> leaseMillis) {
        List<Object> items = new ArrayList<>(List.of(1L, unknownNodesMillis * 1000L));
        leaseMillis.forEach((node, millis) -> items.addAll(List.of(node.getBytes(UTF_8), millis * 1000L)));
        return acks.await(new Reply(items, time.now(), time.now()));
    }
}
