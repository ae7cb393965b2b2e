package io.stampede.redis.client;

import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.fixture.ManualTime;
import io.stampede.store.Backend.State;
import java.io.IOException;
import org.junit.jupiter.api.Test;

class RedisAvailabilityTest {

    private static final IOException FAILURE = new IOException("Connection reset");

    private final ManualTime time = new ManualTime();
    private final RedisAvailability availability = new RedisAvailability(null, time);

    @Test
    void aNewNodeGoesOnlineWithItsFirstHeartbeat() {
        assertState(State.DOWN);

        availability.reached();
        assertState(State.RECOVERING);

        availability.beatSucceeded(3);
        assertState(State.UP);
        assertThat(availability.nodes()).isEqualTo(3);
        assertThat(availability.outages()).isZero();
        assertThat(availability.recoveredWithin(ofMillis(2000).toNanos())).isFalse();
    }

    @Test
    void aFirstHeartbeatThatFailsIsAnOutage() {
        assertThat(availability.beatFailed(FAILURE)).isTrue();

        assertState(State.DOWN);
        assertThat(availability.outages()).isEqualTo(1);
    }

    @Test
    void aFailedCommandTakesTheNodeOfflineUntilTheNextHeartbeat() {
        heartbeat(1);

        availability.goOffline(FAILURE);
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
        assertThat(availability.beatFailed(FAILURE)).isFalse();
        heartbeat(1);
        assertThat(availability.beatFailed(FAILURE)).isFalse();
        assertState(State.RECOVERING);

        assertThat(availability.beatFailed(FAILURE)).isTrue();

        assertState(State.DOWN);
        assertThat(availability.outages()).isEqualTo(1);
    }

    @Test
    void afterAnOutageTheNodeStaysOfflineForASecondWhileOthersReplay() {
        availability.beatFailed(FAILURE);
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
        availability.beatFailed(FAILURE);
        heartbeat(1);
        time.advance(ofMillis(900));

        assertThat(availability.beatFailed(FAILURE)).isTrue();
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
        availability.beatFailed(FAILURE);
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
        long online = availability.connectionEpoch();
        heartbeat(1);
        assertThat(availability.connectionEpoch()).isEqualTo(online);

        availability.goOffline(FAILURE);
        availability.goOffline(FAILURE);
        availability.beatFailed(FAILURE);
        availability.beatFailed(FAILURE);
        heartbeat(1);
        assertThat(availability.connectionEpoch()).isEqualTo(online + 1);

        time.advance(ofMillis(1000));
        heartbeat(1);
        assertThat(availability.connectionEpoch()).isEqualTo(online + 2);

        availability.stop();
        availability.stop();
        assertThat(availability.connectionEpoch()).isEqualTo(online + 3);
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
        availability.reached();
        availability.beatSucceeded(nodes);
    }

    private void assertState(State reported) {
        assertThat(availability.state()).isEqualTo(reported);
        assertThat(availability.isOnline()).isEqualTo(reported == State.UP);
        assertThat(availability.isReachable()).isEqualTo(reported != State.DOWN);
    }
}
