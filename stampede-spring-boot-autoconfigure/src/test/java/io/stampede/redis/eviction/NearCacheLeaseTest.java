package io.stampede.redis.eviction;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.core.store.Change;
import io.stampede.fixture.ManualTime;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each test begins with a lease that was just granted, in epoch "a" and after 10 evictions. */
class NearCacheLeaseTest {

    private static final Change DROP = new Change.EvictGroup("partition:3");

    private final ManualTime time = new ManualTime();
    private final List<Change> changes = new ArrayList<>();
    private final NearCacheLease lease = new NearCacheLease(3, Duration.ofSeconds(5), changes::add);

    @BeforeEach
    void join() {
        assertThat(isServable()).isFalse();
        heartbeat("a", 10);
        changes.clear();
    }

    @Test
    void aLeaseEndsALittleUnderASecondAfterItsHeartbeatWasSent() {
        long sent = time.now();
        time.advance(ofMillis(300));
        lease.renew("a", 10, sent, 10);

        time.advance(ofMillis(679));
        assertThat(isServable()).isTrue();
        time.advance(ofMillis(1));
        assertThat(isServable()).isFalse();
    }

    @Test
    void copiesOutliveALapseInWhichNoEvictionWasMissed() {
        lease.applied("a", 11);
        time.advance(ofSeconds(5));

        heartbeat("a", 11);

        assertThat(isServable()).isTrue();
        assertThat(changes).isEmpty();
    }

    @Test
    void aRenewalCountsOnlyOnceItsEvictionsHaveBeenApplied() {
        time.advance(ofMillis(500));
        heartbeat("a", 12);
        time.advance(ofMillis(500));

        lease.applied("a", 11);
        assertThat(isServable()).isFalse();
        lease.applied("a", 12);
        assertThat(isServable()).isTrue();
        assertThat(changes).isEmpty();
    }

    @Test
    void aNodeThatIsBehindAtTwoHeartbeatsDropsItsCopies() {
        heartbeat("a", 11);
        assertThat(changes).isEmpty();

        heartbeat("a", 11);

        assertThat(changes).containsExactly(DROP);
        assertThat(lease.lastApplied()).isEqualTo(11);
    }

    @Test
    void aNodeThatIsBehindAfterALapseDropsItsCopiesAtOnce() {
        time.advance(ofSeconds(1));

        heartbeat("a", 11);

        assertThat(changes).containsExactly(DROP);
        assertThat(isServable()).isTrue();
    }

    @Test
    void aGapInTheMessagesCostsNoCopiesOnceTheLogHasFilledIt() {
        lease.applied("a", 12);
        heartbeat("a", 12);
        assertThat(lease.lastApplied()).isEqualTo(10);
        assertThat(lease.needsLog(time.now())).isTrue();

        lease.applied("a", 11);
        lease.applied("a", 12);
        heartbeat("a", 12);

        assertThat(changes).isEmpty();
        assertThat(lease.lastApplied()).isEqualTo(12);
    }

    @Test
    void repeatedMessagesAndThoseOfOtherEpochsAreNotCounted() {
        lease.applied("a", 9);
        lease.applied("b", 15);

        assertThat(changes).isEmpty();
        assertThat(lease.lastApplied()).isEqualTo(10);
    }

    @Test
    void aNewEpochOrACountThatWentBackDropsTheCopies() {
        heartbeat("b", 10);
        heartbeat("b", 9);

        assertThat(changes).containsExactly(DROP, DROP);
        assertThat(lease.lastApplied()).isEqualTo(9);
    }

    @Test
    void aMessageThatOvertakesTheHeartbeatsReplyCostsNoCopies() {
        long sent = time.now();
        lease.applied("a", 11);

        lease.renew("a", 10, sent, 10);

        assertThat(changes).isEmpty();
        assertThat(lease.lastApplied()).isEqualTo(11);
    }

    @Test
    void endingTheLeaseAlsoCancelsARenewalThatWasWaiting() {
        heartbeat("a", 11);

        lease.end();
        lease.applied("a", 11);

        assertThat(isServable()).isFalse();
    }

    private void heartbeat(String epoch, long evictions) {
        lease.renew(epoch, evictions, time.now(), lease.lastApplied());
    }

    private boolean isServable() {
        return lease.isServable(time.now());
    }

    @ParameterizedTest
    @CsvSource({"10, 500", "600, 600", "5000, 980"})
    void aShortOutageTtlEndsItEarly(long outageTtlMillis, long servableMillis) {
        NearCacheLease brief = new NearCacheLease(0, Duration.ofMillis(outageTtlMillis), change -> {});

        brief.renew("a", 0, 0, 0);

        long end = Duration.ofMillis(servableMillis).toNanos();
        assertThat(List.of(brief.isServable(end - 1), brief.isServable(end))).containsExactly(true, false);
    }
}
