package io.stampede.redis;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.core.store.Backend.ConnectionState;
import io.stampede.redis.ScriptedRedis.Beat;
import io.stampede.redis.ScriptedRedis.Shard;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** When heartbeats are sent, and what their answers and failures do to a partition. All is in fake time. */
class HeartbeatTest {

    private static final long LEASE = 1_000_000;
    private static final long LEAVE = -1;

    private final ScriptedNode single = new ScriptedNode(1);
    private final Shard server = single.redis.shards.get(0);

    @Test
    void theFirstPingAndTheFirstLeaseComeAtOnceAndThenThereAreFourHeartbeatsASecond() {
        server.nodes = 3;
        single.join();
        single.pass(1000);

        assertThat(server.beats).map(Beat::millis).containsExactly(25L, 50L, 75L, 325L, 575L, 825L, 1075L);
        assertThat(server.beats).map(Beat::lease).startsWith(0L, 0L, LEASE).endsWith(LEASE);
        assertThat(single.state()).isEqualTo(ConnectionState.UP);
        assertThat(single.servesNearCopies()).isTrue();
        assertThat(single.backend.status().nodes()).isEqualTo(3);
    }

    @Test
    void aNodeThatGetsNoMessagesIsUpButAsksForNoLease() {
        single.redis.deliversMessages = false;
        single.join();
        single.pass(3000);

        assertThat(server.beats).map(Beat::lease).containsOnly(0L);
        assertThat(single.state()).isEqualTo(ConnectionState.UP);
        assertThat(single.servesNearCopies()).isFalse();
    }

    @Test
    void anIdleNodeSendsFewHeartbeatsUntilItIsUsed() {
        single.join();
        single.pass(31_000);
        server.beats.clear();

        single.pass(2 * 2550);
        assertThat(server.beats).hasSize(2);

        single.backend.used();
        single.pass(1);
        assertThat(server.beats).hasSize(3);
        single.pass(1025);
        assertThat(server.beats).hasSize(7);
    }

    @Test
    void aStallOfLessThanASecondIsNoOutage() {
        single.join();
        server.fallSilent();
        single.pass(250 + 950);
        assertThat(single.state()).isEqualTo(ConnectionState.UP);
        assertThat(single.servesNearCopies()).isFalse();

        server.resume();
        single.pass(300);

        assertThat(single.servesNearCopies()).isTrue();
        assertThat(single.backend.status().outages()).isZero();
        assertThat(single.redis.closedConnections).isZero();
    }

    @Test
    void aLongerSilenceIsAnOutageThatEndsASecondAfterTheReplay() {
        single.join();
        server.fallSilent();
        single.pass(250 + 1100);
        assertThat(single.state()).isEqualTo(ConnectionState.DOWN);
        assertThat(single.redis.closedConnections).isOne();
        assertThat(single.evict(1)).isCompleted();
        assertThat(single.backend.status().awaitingReplay()).isOne();

        server.resume();
        single.pass(250);
        assertThat(server.evicted).containsExactly("EVICT products 1");
        single.pass(950);
        assertThat(single.state()).isEqualTo(ConnectionState.RECOVERING);
        single.pass(350);

        assertThat(single.state()).isEqualTo(ConnectionState.UP);
        assertThat(single.backend.status().outages()).isOne();
        assertThat(single.backend.status().awaitingReplay()).isZero();
    }

    @Test
    void aServerThatRefusesToWriteIsOutAtTheNextTickButKeepsItsConnections() {
        single.join();
        server.error = new IllegalStateException("OOM command not allowed");

        single.pass(250);
        assertThat(single.state()).isEqualTo(ConnectionState.UP);
        single.pass(25);
        assertThat(single.state()).isEqualTo(ConnectionState.DOWN);

        single.pass(2000);
        assertThat(single.redis.closedConnections).isZero();
    }

    @Test
    void aPartitionStaysOfflineWhileItsHeartbeatsAreAnsweredButAnEvictionIsUnsent() {
        single.join();
        server.refusesEvictions = true;
        single.evict(1);
        single.pass(2000);
        assertThat(single.state()).isEqualTo(ConnectionState.RECOVERING);
        assertThat(server.lastBeat().allSentAt()).isZero();

        server.refusesEvictions = false;
        single.pass(500);

        assertThat(server.evicted).containsExactly("EVICT products 1");
        assertThat(single.state()).isEqualTo(ConnectionState.UP);
        assertThat(server.lastBeat().allSentAt()).isPositive();
    }

    @Test
    void aSilentShardDelaysNoOtherAndAnotherTakesTheLead() {
        ScriptedNode cluster = new ScriptedNode(16);
        Shard lost = cluster.redis.shards.get(0);
        Shard next = cluster.redis.shards.get(1);
        cluster.join();
        assertThat(lost.lastBeat().lead()).isTrue();
        lost.fallSilent();
        cluster.pass(2000);
        cluster.redis.shards.forEach(shard -> shard.beats.clear());

        cluster.pass(2000);

        assertThat(cluster.state()).isEqualTo(ConnectionState.PARTIAL);
        assertThat(next.beats).hasSize(8).allMatch(beat -> beat.lead() && beat.lease() == LEASE);
        assertThat(cluster.redis.shards.get(15).beats).hasSize(8).noneMatch(Beat::lead);
        assertThat(lost.beats).hasSizeLessThan(2);
    }

    @Test
    void aNodeLeavesOnlyAfterItsLastHeartbeatWhoseAnswerRenewsNothing() {
        single.join();
        server.fallSilent();
        single.pass(250);

        CompletableFuture<?> left = single.node.heartbeat.stop();
        assertThat(server.lastBeat().lease()).isEqualTo(LEASE);
        server.resume();

        assertThat(left).isCompleted();
        assertThat(single.servesNearCopies()).isFalse();
        single.pass(1000);
        assertThat(server.lastBeat().lease()).isEqualTo(LEAVE);
    }

    @Test
    void aNodeWithAnEvictionThatItCannotSendStaysInTheRoster() {
        single.join();
        server.refusesEvictions = true;
        single.evict(1);

        single.node.leave();

        assertThat(server.beats).map(Beat::lease).doesNotContain(LEAVE);
        assertThat(single.state()).isEqualTo(ConnectionState.DOWN);
    }
}
