package io.stampede.redis.client;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.core.store.Backend.State;
import io.stampede.fixture.ManualTime;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;

class RedisAvailabilityTest {

    private final IOException failure = new IOException("Connection reset");

    private final ManualTime time = new ManualTime();
    private final RedisAvailability availability = new RedisAvailability(1, time);
    private final PartitionAvailability partition = availability.of(0);

    @Test
    void aNewNodeGoesOnlineWithItsFirstHeartbeat() {
        assertState(State.DOWN);

        partition.heartbeatAnswered();
        assertState(State.RECOVERING);

        partition.backlogReplayed();
        availability.counted(3);
        assertState(State.UP);
        assertThat(availability.nodes()).isEqualTo(3);
        assertThat(availability.outages()).isZero();
        assertThat(partition.recoveredWithin(ofSeconds(2).toNanos())).isFalse();
    }

    @Test
    void aFirstHeartbeatThatFailsIsAnOutage() {
        assertThat(partition.heartbeatFailed(failure)).isTrue();

        assertState(State.DOWN);
        assertThat(availability.outages()).isEqualTo(1);
    }

    @Test
    void aLostEvictionTakesThePartitionOfflineUntilItIsReplayed() {
        heartbeat(1);

        partition.evictionLost(failure);
        assertState(State.RECOVERING);
        assertThat(availability.wantsHeartbeat()).isTrue();

        heartbeat(1);
        assertState(State.UP);
        assertThat(availability.outages()).isZero();
    }

    @Test
    void onlyTwoFailedHeartbeatsInARowAreAnOutage() {
        heartbeat(1);
        assertThat(partition.heartbeatFailed(failure)).isFalse();
        heartbeat(1);
        assertThat(partition.heartbeatFailed(failure)).isFalse();
        assertState(State.UP);

        assertThat(partition.heartbeatFailed(failure)).isTrue();

        assertState(State.DOWN);
        assertThat(availability.outages()).isEqualTo(1);
    }

    @Test
    void afterAnOutageTheNodeStaysOfflineForASecondWhileOthersReplay() {
        partition.heartbeatFailed(failure);
        heartbeat(1);
        time.advance(ofMillis(999));
        heartbeat(1);
        assertState(State.RECOVERING);

        time.advance(ofMillis(1));
        heartbeat(1);

        assertState(State.UP);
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

        assertState(State.RECOVERING);
        assertThat(availability.outages()).isEqualTo(1);
    }

    @Test
    void stoppingIsNoOutageSoARestartDoesNotWait() {
        heartbeat(1);

        availability.stop();
        assertState(State.DOWN);
        heartbeat(1);

        assertState(State.UP);
        assertThat(availability.outages()).isZero();
    }

    @Test
    void stoppingDoesNotEndAnOutage() {
        partition.heartbeatFailed(failure);
        heartbeat(1);

        availability.stop();
        assertState(State.DOWN);
        heartbeat(1);

        assertState(State.RECOVERING);
        assertThat(availability.outages()).isEqualTo(1);
    }

    @Test
    void theEpochChangesOnlyBetweenOnlineAndOffline() {
        heartbeat(1);
        long online = partition.state().epoch();
        heartbeat(1);
        assertThat(partition.state().epoch()).isEqualTo(online);

        partition.evictionLost(failure);
        partition.evictionLost(failure);
        partition.heartbeatFailed(failure);
        partition.heartbeatFailed(failure);
        heartbeat(1);
        assertThat(partition.state().epoch()).isEqualTo(online + 1);

        time.advance(ofSeconds(1));
        heartbeat(1);
        assertThat(partition.state().epoch()).isEqualTo(online + 2);

        availability.stop();
        availability.stop();
        assertThat(partition.state().epoch()).isEqualTo(online + 3);
    }

    @Test
    void aLargerFleetCountsAtOnceAndASmallerOneAfterThreeSeconds() {
        heartbeat(2);
        heartbeat(5);
        time.advance(ofMillis(2999));
        heartbeat(1);
        assertThat(availability.nodes()).isEqualTo(5);

        time.advance(ofMillis(2));
        heartbeat(1);
        assertThat(availability.nodes()).isEqualTo(1);
    }

    @Test
    void aFailedCommandOnlyBringsOneHeartbeatForward() {
        heartbeat(1);

        availability.commandFailed(failure);

        assertState(State.UP);
        assertThat(availability.wantsHeartbeat()).isTrue();
        assertThat(availability.wantsHeartbeat()).isFalse();
    }

    @Test
    void aReplayThatEndsInAnOutageDoesNotEndIt() {
        partition.heartbeatFailed(failure);
        time.advance(ofSeconds(5));

        partition.backlogReplayed();

        assertState(State.DOWN);
    }

    @Test
    void partitionsGoOutAndComeBackAloneInOneOutage() {
        RedisAvailability cluster = new RedisAvailability(3, time);
        List<PartitionAvailability> all = List.of(cluster.of(0), cluster.of(1), cluster.of(2));
        all.forEach(RedisAvailabilityTest::answer);
        PartitionAvailability.State untouched = cluster.of(0).state();

        for (PartitionAvailability lost : all.subList(1, 3)) {
            lost.heartbeatFailed(failure);
            lost.heartbeatFailed(failure);
        }
        assertThat(cluster.reportedState()).isEqualTo(State.PARTIAL);
        answer(cluster.of(1));
        time.advance(ofSeconds(1));
        answer(cluster.of(1));
        assertThat(all).map(PartitionAvailability::isOnline).containsExactly(true, true, false);
        assertThat(cluster.reportedState()).isEqualTo(State.PARTIAL);
        answer(cluster.of(2));
        assertThat(cluster.reportedState()).isEqualTo(State.RECOVERING);
        time.advance(ofSeconds(1));
        answer(cluster.of(2));

        assertThat(cluster.reportedState()).isEqualTo(State.UP);
        assertThat(cluster.outages()).isOne();
        assertThat(cluster.of(0).state()).isEqualTo(untouched);
        assertThat(cluster.of(0).recoveredWithin(ofSeconds(9).toNanos())).isFalse();
        all.forEach(each -> List.of(1, 2).forEach(twice -> each.heartbeatFailed(failure)));
        assertThat(cluster.reportedState()).isEqualTo(State.DOWN);
        assertThat(cluster.outages()).isEqualTo(2);
    }

    private static void answer(PartitionAvailability partition) {
        partition.heartbeatAnswered();
        partition.backlogReplayed();
    }

    private void heartbeat(int nodes) {
        partition.heartbeatAnswered();
        partition.backlogReplayed();
        availability.counted(nodes);
    }

    private void assertState(State reported) {
        assertThat(availability.reportedState()).isEqualTo(reported);
        assertThat(availability.isOnline()).isEqualTo(reported == State.UP);
        assertThat(availability.isReachable()).isEqualTo(reported != State.DOWN);
    }
}
