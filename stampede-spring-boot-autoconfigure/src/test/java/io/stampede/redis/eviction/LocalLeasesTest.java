package io.stampede.redis.eviction;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.core.store.Change;
import io.stampede.fixture.ManualTime;
import io.stampede.objects.key.Groups;
import io.stampede.redis.client.RedisAvailability;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class LocalLeasesTest {

    private static final int MOST_TICKS = 3;
    private static final Change EMPTY_PRICES = new Change.EvictGroup(Groups.cache("prices", null));
    private static final Change EMPTY_COUNTRIES = new Change.EvictGroup(Groups.cache("countries", null));

    private final ManualTime time = new ManualTime();
    private final RedisAvailability availability = new RedisAvailability(1, time);
    private final LocalLeases leases = new LocalLeases(1, availability, MOST_TICKS, time);
    private final List<Change> applied = new ArrayList<>();
    private final LocalLease prices = leases.open("prices", applied::add, this::drop);
    private final LocalLease countries = leases.open("countries", applied::add, this::drop);

    private void drop(String group) {
        applied.add(new Change.EvictGroup(group));
    }

    @BeforeEach
    void join() {
        leases.start();
        heartbeat("a", 0, "");
        availability.of(0).heartbeatAnswered();
        availability.of(0).backlogReplayed();
        leases.expectEvictions(prices);
        heartbeat("a", 0, "");
    }

    private void heartbeat(String epoch, long evictions, String evicted) {
        LocalRenewal renewal = leases.beginRenewal(true);
        renewal.answered(0, epoch, evictions, evicted, time.now());
        renewal.finish();
    }

    @Test
    void afterAPauseCallersWaitForTheRenewalAndNothingIsEmptied() {
        time.advance(Duration.ofMinutes(1));
        leases.tick();
        CompletableFuture<?> caller = prices.whenServable(time.now());
        assertThat(caller).isNotDone();
        assertThat(countries.isServable(time.now())).isTrue();

        heartbeat("a", 0, "");

        assertThat(caller).isCompleted();
        assertThat(applied).isEmpty();
    }

    @Test
    void aRenewalThatNeverComesEndsTheWait() {
        time.advance(Duration.ofSeconds(1));
        CompletableFuture<?> caller = prices.whenServable(time.now());
        for (int tick = 0; tick < MOST_TICKS; tick++) {
            leases.tick();
        }
        assertThat(caller).isNotDone();

        leases.tick();
        leases.tick();

        assertThat(caller).isCompleted();
        assertThat(applied).containsExactly(EMPTY_PRICES);
    }

    @Test
    void aFailedCommandEmptiesNothingWhileTheLeaseLasts() {
        availability.of(0).evictionLost(new IllegalStateException());
        leases.tick();
        assertThat(applied).isEmpty();

        time.advance(Duration.ofSeconds(1));
        leases.tick();

        assertThat(applied).containsExactly(EMPTY_PRICES);
        assertThat(prices.isServable(time.now())).isTrue();
    }

    @Test
    void aMessageThatIsOnlyLateEmptiesNothing() {
        for (int number = 1; number <= 8; number++) {
            time.advance(Duration.ofMillis(250));
            heartbeat("a", number, number + " cache:\"prices\"");
            assertThat(prices.isServable(time.now())).isTrue();
            leases.applied(0, "a", number);
        }

        assertThat(applied).isEmpty();
    }

    @Test
    void aLostMessageExtendsNoLeaseUntilItsCacheIsEmptied() {
        long leasedAt = time.now();
        time.advance(Duration.ofMillis(250));
        leases.applied(0, "a", 2);
        heartbeat("a", 2, "1 cache:\"countries\"\n2 cache:\"other\"");
        assertThat(prices.isServable(leasedAt + NearCacheLease.LEASE.toNanos())).isFalse();

        time.advance(Duration.ofMillis(250));
        heartbeat("a", 2, "1 cache:\"countries\"\n2 cache:\"other\"");

        assertThat(applied).containsExactly(EMPTY_COUNTRIES);
        assertThat(prices.isServable(leasedAt + NearCacheLease.LEASE.toNanos())).isTrue();
        assertThat(leases.open("other", applied::add, this::drop).isEvicted()).isTrue();
    }

    @Test
    void aLostRosterEmptiesOnlyTheCachesThatSomethingEvicts() {
        heartbeat("b", 0, "");

        assertThat(applied).containsExactly(EMPTY_PRICES);
    }

    @Test
    void stoppingReleasesCallers() {
        time.advance(Duration.ofSeconds(1));
        CompletableFuture<?> caller = prices.whenServable(time.now());

        leases.stop();

        assertThat(caller).isCompleted();
        assertThat(applied).containsExactly(EMPTY_PRICES);
    }

    @Test
    void aTenantsPartOfACacheHasTheCachesSubject() {
        String name = "a\"/\\";

        assertThat(Subjects.of(new Change.EvictGroup(Groups.cache(name, "b\""))))
                .isEqualTo(Subjects.ofCache(name));
    }
}
