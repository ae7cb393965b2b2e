package io.stampede.redis.partition;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.core.store.Backend.ConnectionState;
import io.stampede.core.store.Change;
import io.stampede.fixture.ManualTime;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;

class PartitionTest {

    private final IOException failure = new IOException("Connection reset");

    private final ManualTime time = new ManualTime();
    private final Partitions partitions = new Partitions(1, List::of, time);
    private final Partition partition = partitions.of(0);

    @Test
    void aNewNodeGoesOnlineWithItsFirstHeartbeat() {
        assertState(ConnectionState.DOWN);

        partition.heartbeatAnswered();
        assertState(ConnectionState.RECOVERING);

        partition.backlogReplayed();
        partitions.counted(3);
        assertState(ConnectionState.UP);
        assertThat(partitions.nodes()).isEqualTo(3);
        assertThat(partitions.outages()).isZero();
        assertThat(partition.recoveredWithin(ofSeconds(2).toNanos())).isFalse();
    }

    @Test
    void aFirstHeartbeatThatFailsIsAnOutage() {
        assertThat(partition.heartbeatFailed(failure)).isTrue();

        assertState(ConnectionState.DOWN);
        assertThat(partitions.outages()).isEqualTo(1);
    }

    @Test
    void aLostEvictionTakesThePartitionOfflineUntilItIsReplayed() {
        heartbeat(1);

        partition.goOffline(failure);
        assertState(ConnectionState.RECOVERING);
        assertThat(partitions.wantsHeartbeat()).isTrue();

        heartbeat(1);
        assertState(ConnectionState.UP);
        assertThat(partitions.outages()).isZero();
    }

    @Test
    void anEvictionThatIsRepeatedDuringItsReplayKeepsThePartitionOffline() {
        Change eviction = new Change.Evict("products", 1);
        heartbeat(1);
        partition.addToBacklog(List.of(eviction), failure);
        Long replayed = partition.backlog().toReplay().get(eviction);
        partition.addToBacklog(List.of(eviction), failure);

        partition.backlog().confirm(eviction, replayed);
        heartbeat(1);
        assertState(ConnectionState.RECOVERING);
        assertThat(partitions.backlog()).isOne();

        partition.backlog().toReplay().forEach(partition.backlog()::confirm);
        heartbeat(1);
        assertState(ConnectionState.UP);
    }

    @Test
    void onlyTwoFailedHeartbeatsInARowAreAnOutage() {
        heartbeat(1);
        assertThat(partition.heartbeatFailed(failure)).isFalse();
        heartbeat(1);
        assertThat(partition.heartbeatFailed(failure)).isFalse();
        assertState(ConnectionState.UP);

        assertThat(partition.heartbeatFailed(failure)).isTrue();

        assertState(ConnectionState.DOWN);
        assertThat(partitions.outages()).isEqualTo(1);
    }

    @Test
    void afterAnOutageTheNodeStaysOfflineForASecondWhileOthersReplay() {
        partition.heartbeatFailed(failure);
        heartbeat(1);
        time.advance(ofMillis(999));
        heartbeat(1);
        assertState(ConnectionState.RECOVERING);

        time.advance(ofMillis(1));
        heartbeat(1);

        assertState(ConnectionState.UP);
        time.advance(ofMillis(500));
        assertThat(partition.recoveredWithin(ofMillis(501).toNanos())).isTrue();
        assertThat(partition.recoveredWithin(ofMillis(499).toNanos())).isFalse();
    }

    @Test
    void aFailureDuringRecoveryBelongsToTheSameOutageAndRestartsTheWait() {
        partition.heartbeatFailed(failure);
        heartbeat(1);
        time.advance(ofMillis(900));

        assertThat(partition.heartbeatFailed(failure)).isTrue();
        heartbeat(1);
        time.advance(ofMillis(900));
        heartbeat(1);

        assertState(ConnectionState.RECOVERING);
        assertThat(partitions.outages()).isEqualTo(1);
    }

    @Test
    void stoppingIsNoOutageSoARestartDoesNotWait() {
        heartbeat(1);

        partitions.stop();
        assertState(ConnectionState.DOWN);
        heartbeat(1);

        assertState(ConnectionState.UP);
        assertThat(partitions.outages()).isZero();
    }

    @Test
    void stoppingDoesNotEndAnOutage() {
        partition.heartbeatFailed(failure);
        heartbeat(1);

        partitions.stop();
        assertState(ConnectionState.DOWN);
        heartbeat(1);

        assertState(ConnectionState.RECOVERING);
        assertThat(partitions.outages()).isEqualTo(1);
    }

    @Test
    void theEpochChangesOnlyBetweenOnlineAndOffline() {
        heartbeat(1);
        long online = partition.state().epoch();
        heartbeat(1);
        assertThat(partition.state().epoch()).isEqualTo(online);

        partition.goOffline(failure);
        partition.goOffline(failure);
        partition.heartbeatFailed(failure);
        partition.heartbeatFailed(failure);
        heartbeat(1);
        assertThat(partition.state().epoch()).isEqualTo(online + 1);

        time.advance(ofSeconds(1));
        heartbeat(1);
        assertThat(partition.state().epoch()).isEqualTo(online + 2);

        partitions.stop();
        partitions.stop();
        assertThat(partition.state().epoch()).isEqualTo(online + 3);
    }

    @Test
    void aLargerFleetCountsAtOnceAndASmallerOneAfterThreeSeconds() {
        heartbeat(2);
        heartbeat(5);
        time.advance(ofMillis(2999));
        heartbeat(1);
        assertThat(partitions.nodes()).isEqualTo(5);

        time.advance(ofMillis(2));
        heartbeat(1);
        assertThat(partitions.nodes()).isEqualTo(1);
    }

    @Test
    void aFailedCommandOnlyBringsOneHeartbeatForward() {
        heartbeat(1);

        partitions.commandFailed(failure);

        assertState(ConnectionState.UP);
        assertThat(partitions.wantsHeartbeat()).isTrue();
        assertThat(partitions.wantsHeartbeat()).isFalse();
    }

    @Test
    void aReplayThatEndsInAnOutageDoesNotEndIt() {
        partition.heartbeatFailed(failure);
        time.advance(ofSeconds(5));

        partition.backlogReplayed();

        assertState(ConnectionState.DOWN);
    }

    @Test
    void partitionsGoOutAndComeBackAloneInOneOutage() {
        Partitions cluster = new Partitions(3, List::of, time);
        List<Partition> all = List.of(cluster.of(0), cluster.of(1), cluster.of(2));
        all.forEach(PartitionTest::answer);
        Partition.PartitionState untouched = cluster.of(0).state();

        for (Partition lost : all.subList(1, 3)) {
            lost.heartbeatFailed(failure);
            lost.heartbeatFailed(failure);
        }
        assertThat(cluster.reportedState()).isEqualTo(ConnectionState.PARTIAL);
        answer(cluster.of(1));
        time.advance(ofSeconds(1));
        answer(cluster.of(1));
        assertThat(all).map(Partition::isOnline).containsExactly(true, true, false);
        assertThat(cluster.reportedState()).isEqualTo(ConnectionState.PARTIAL);
        answer(cluster.of(2));
        assertThat(cluster.reportedState()).isEqualTo(ConnectionState.RECOVERING);
        time.advance(ofSeconds(1));
        answer(cluster.of(2));

        assertThat(cluster.reportedState()).isEqualTo(ConnectionState.UP);
        assertThat(cluster.outages()).isOne();
        assertThat(cluster.of(0).state()).isEqualTo(untouched);
        assertThat(cluster.of(0).recoveredWithin(ofSeconds(9).toNanos())).isFalse();
        all.forEach(each -> List.of(1, 2).forEach(twice -> each.heartbeatFailed(failure)));
        assertThat(cluster.reportedState()).isEqualTo(ConnectionState.DOWN);
        assertThat(cluster.outages()).isEqualTo(2);
    }

    private static void answer(Partition partition) {
        partition.heartbeatAnswered();
        partition.backlogReplayed();
    }

    private void heartbeat(int nodes) {
        partition.heartbeatAnswered();
        partition.backlogReplayed();
        partitions.counted(nodes);
    }

    private void assertState(ConnectionState reported) {
        assertThat(partitions.reportedState()).isEqualTo(reported);
        assertThat(partitions.isOnline()).isEqualTo(reported == ConnectionState.UP);
        assertThat(partitions.isReachable()).isEqualTo(reported != ConnectionState.DOWN);
    }
}
