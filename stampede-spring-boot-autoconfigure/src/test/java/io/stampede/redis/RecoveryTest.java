package io.stampede.redis;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.core.store.Backend.ConnectionState;
import io.stampede.redis.ScriptedRedis.Beat;
import io.stampede.redis.ScriptedRedis.Shard;
import io.stampede.redis.partition.Partitions;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What a node does when a heartbeat's answer shows that a fault has hidden evictions. All is in fake time. */
class RecoveryTest {

    private static final String CLEAR_PRODUCTS = "DROP cache:\"products\"";

    private final ScriptedNode single = new ScriptedNode(1);
    private final Shard server = single.redis.shards.get(0);

    @BeforeEach
    void joinBesideAnotherNode() {
        otherIsUpToDate();
        single.join();
    }

    @Test
    void afterAFailoverOnlyTheEvictionsThatItLostAreRepeated() {
        single.evict(1);
        single.pass(300);
        long replicatedUntil = single.redis.now();
        single.evict(2);

        server.epoch = "bb";
        server.rewound = replicatedUntil;
        single.pass(2000);

        assertThat(server.evicted).containsExactly("EVICT products 1", "EVICT products 2", "EVICT products 2");
        assertThat(single.state()).isEqualTo(ConnectionState.UP);
    }

    @Test
    void afterAFlushNothingIsRepeated() {
        single.evict(1);

        server.epoch = "bb";
        server.evictions = 0;
        single.pass(2000);

        assertThat(server.evicted).containsExactly("EVICT products 1");
        assertThat(single.servesNearCopies()).isTrue();
    }

    @Test
    void aServerInDoubtGetsTheNextHeartbeatAtOnceGivesNoLeaseAndIsLeftAfterASecond() {
        server.unverifiedSince = single.redis.now();
        single.pass(1100);
        assertThat(server.beats).map(Beat::millis).containsSequence(325L, 350L, 600L);
        assertThat(single.servesNearCopies()).isFalse();
        assertThat(single.state()).isEqualTo(ConnectionState.UP);

        single.pass(500);
        assertThat(single.state()).isEqualTo(ConnectionState.RECOVERING);

        server.unverifiedSince = 0;
        single.pass(250);
        assertThat(single.state()).isEqualTo(ConnectionState.UP);
        assertThat(single.servesNearCopies()).isTrue();
        assertThat(server.evicted).isEmpty();
    }

    @Test
    void afterAnOutageTheNodeWaitsUntilTheOtherHasSentItsEvictions() {
        otherFallsSilent();
        outage();
        single.pass(3000);
        assertThat(single.state()).isEqualTo(ConnectionState.RECOVERING);

        otherIsUpToDate();
        single.pass(250);

        assertThat(single.state()).isEqualTo(ConnectionState.UP);
        assertThat(server.evicted).isEmpty();
    }

    @Test
    void aNodeThatIsLostInAnOutageIsForgottenOnlyOnceTheEvictedCachesAreCleared() {
        otherFallsSilent();
        outage();
        server.refusesEvictions = true;
        single.pass(6000);
        assertThat(single.state()).isEqualTo(ConnectionState.RECOVERING);
        assertThat(server.beats).map(Beat::forgets).containsOnly("");

        server.refusesEvictions = false;
        single.pass(1000);

        assertThat(server.evicted).containsExactly(CLEAR_PRODUCTS);
        assertThat(server.beats).map(Beat::forgets).containsOnlyOnce("other");
        assertThat(single.state()).isEqualTo(ConnectionState.UP);
    }

    @Test
    void aNodeThatFallsSilentWhileRedisIsUpClearsNothingButItsSilenceIsNoted() {
        single.pass(1000);
        long fellSilent = single.time.now();
        otherFallsSilent();

        single.pass(4000);
        assertThat(single.node.partitions.nodeSilentSince()).isEqualTo(Partitions.NOBODY_IS_SILENT);
        single.pass(3000);
        assertThat(single.node.partitions.nodeSilentSince()).isBetween(fellSilent - 10_000, fellSilent + 10_000);
        assertThat(server.beats).map(Beat::forgets).containsOnly("");
        single.pass(10_000);

        assertThat(server.beats).map(Beat::forgets).contains("other");
        assertThat(server.evicted).isEmpty();
        assertThat(single.state()).isEqualTo(ConnectionState.UP);
    }

    @Test
    void aNodeThatHasMissedMessagesAsksTheLogOnceAndKeepsServing() {
        server.evictions = 2;
        server.log = "E 0 aa 1 other 1a\nEVICT products 1\nE 0 aa 2 other 1b\nEVICT products 2";
        server.beats.clear();

        for (int i = 0; i < 3; i++) {
            single.pass(250);
            assertThat(single.servesNearCopies()).isTrue();
        }

        assertThat(server.beats).map(Beat::logAfter).containsExactly(-1L, 0L, -1L);
    }

    private void otherIsUpToDate() {
        server.reviewAt = now -> "node " + now + " other";
    }

    private void otherFallsSilent() {
        long lastHeard = single.redis.now();
        server.reviewAt = now -> "node " + lastHeard + " other";
    }

    private void outage() {
        server.fallSilent();
        single.pass(1500);
        assertThat(single.state()).isEqualTo(ConnectionState.DOWN);
        server.resume();
    }
}
