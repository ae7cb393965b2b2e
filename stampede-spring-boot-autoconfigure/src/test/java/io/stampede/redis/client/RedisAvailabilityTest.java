package io.stampede.redis.client;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.fixture.ManualTime;
import io.stampede.store.Backend.State;
import java.io.IOException;
import org.junit.jupiter.api.Test;

class RedisAvailabilityTest {

    private final IOException failure = new IOException("Connection reset");

    private final ManualTime time = new ManualTime();
    private final RedisAvailability availability = new RedisAvailability(time);

    @Test
    void aNewNodeGoesOnlineWithItsFirstHeartbeat() {
        assertState(State.DOWN);

        availability.heartbeatAnswered();
        assertState(State.RECOVERING);

        availability.heartbeatSucceeded(3);
        assertState(State.UP);
        assertThat(availability.nodes()).isEqualTo(3);
        assertThat(availability.outages()).isZero();
        assertThat(availability.recoveredWithin(ofSeconds(2).toNanos())).isFalse();
    }

    @Test
    void aFirstHeartbeatThatFailsIsAnOutage() {
        assertThat(availability.heartbeatFailed(failure)).isTrue();

        assertState(State.DOWN);
        assertThat(availability.outages()).isEqualTo(1);
    }

    @Test
    void aFailedCommandTakesTheNodeOfflineUntilTheNextHeartbeat() {
        heartbeat(1);

        availability.goOffline(failure);
        assertState(State.RECOVERING);
        assertThat(availability.isDegraded()).isTrue();

        heartbeat(1);
        assertState(State.UP);
        assertThat(availability.isDegraded()).isFalse();
        assertThat(availability.outages()).isZero();
    }

    @Test
    void onlyTwoFailedHeartbeatsInARowAreAnOutage() {
        heartbeat(1);
        assertThat(availability.heartbeatFailed(failure)).isFalse();
        heartbeat(1);
        assertThat(availability.heartbeatFailed(failure)).isFalse();
        assertState(State.RECOVERING);

        assertThat(availability.heartbeatFailed(failure)).isTrue();

        assertState(State.DOWN);
        assertThat(availability.outages()).isEqualTo(1);
    }

    @Test
    void afterAnOutageTheNodeStaysOfflineForASecondWhileOthersReplay() {
        availability.heartbeatFailed(failure);
        heartbeat(1);
        time.advance(ofMillis(999));
        heartbeat(1);
        assertState(State.RECOVERING);
        assertThat(availability.isDegraded()).isFalse();

        time.advance(ofMillis(1));
        heartbeat(1);

        assertState(State.UP);
        time.advance(ofMillis(500));
        assertThat(availability.recoveredWithin(ofMillis(501).toNanos())).isTrue();
        assertThat(availability.recoveredWithin(ofMillis(499).toNanos())).isFalse();
    }

    @Test
    void aFailureDuringRecoveryBelongsToTheSameOutageAndRestartsTheWait() {
        availability.heartbeatFailed(failure);
        heartbeat(1);
        time.advance(ofMillis(900));

        assertThat(availability.heartbeatFailed(failure)).isTrue();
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
        availability.heartbeatFailed(failure);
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
        long online = availability.state().epoch();
        heartbeat(1);
        assertThat(availability.state().epoch()).isEqualTo(online);

        availability.goOffline(failure);
        availability.goOffline(failure);
        availability.heartbeatFailed(failure);
        availability.heartbeatFailed(failure);
        heartbeat(1);
        assertThat(availability.state().epoch()).isEqualTo(online + 1);

        time.advance(ofSeconds(1));
        heartbeat(1);
        assertThat(availability.state().epoch()).isEqualTo(online + 2);

        availability.stop();
        availability.stop();
        assertThat(availability.state().epoch()).isEqualTo(online + 3);
    }

    @Test
    void aLargerFleetCountsAtOnceAndASmallerOneAfterTwoSeconds() {
        heartbeat(2);
        heartbeat(5);
        time.advance(ofMillis(1999));
        heartbeat(1);
        assertThat(availability.nodes()).isEqualTo(5);

        time.advance(ofMillis(2));
        heartbeat(1);
        assertThat(availability.nodes()).isEqualTo(1);
    }

    private void heartbeat(int nodes) {
        availability.heartbeatAnswered();
        availability.heartbeatSucceeded(nodes);
    }

    private void assertState(State reported) {
        assertThat(availability.reportedState()).isEqualTo(reported);
        assertThat(availability.isOnline()).isEqualTo(reported == State.UP);
        assertThat(availability.isReachable()).isEqualTo(reported != State.DOWN);
    }
}
