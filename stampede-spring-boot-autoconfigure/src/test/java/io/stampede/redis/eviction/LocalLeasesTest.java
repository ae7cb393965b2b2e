package io.stampede.redis.eviction;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.core.store.Change;
import io.stampede.fixture.ManualTime;
import io.stampede.objects.key.Groups;
import io.stampede.redis.partition.Partitions;
import io.stampede.redis.protocol.Subjects;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class LocalLeasesTest {

    private static final int MOST_TICKS = ManualFeeds.MOST_TICKS;
    private static final Change EMPTY_PRICES = new Change.EvictGroup(Groups.cache("prices", null));
    private static final Change EMPTY_COUNTRIES = new Change.EvictGroup(Groups.cache("countries", null));

    private final ManualFeeds node = new ManualFeeds(2, Duration.ofSeconds(5));
    private final ManualTime time = node.time;
    private final Partitions partitions = node.partitions;
    private final LocalLeases leases = node.leases;
    private final List<Change> applied = new ArrayList<>();
    private final LocalLease prices = leases.open("prices", applied::add, this::drop);
    private final LocalLease countries = leases.open("countries", applied::add, this::drop);

    private void drop(String group) {
        applied.add(new Change.EvictGroup(group));
    }

    @BeforeEach
    void join() {
        heartbeat("a", 0, "");
        for (int partition = 0; partition < 2; partition++) {
            partitions.of(partition).heartbeatAnswered();
            partitions.of(partition).backlogReplayed();
        }
        leases.expectEvictions(prices);
        heartbeat("a", 0, "");
    }

    /** Only the first partition has evictions. */
    private void heartbeat(String epoch, long evictions, String evicted) {
        node.send(0).naming(evicted).answer(epoch, evictions);
        node.send(1).answer("a", 0);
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
        partitions.of(0).goOffline(new IllegalStateException());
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
            node.feed(0).applied("a", number);
        }

        assertThat(applied).isEmpty();
    }

    @Test
    void aLostMessageExtendsNoLeaseUntilItsCacheIsEmptied() {
        long leasedAt = time.now();
        time.advance(Duration.ofMillis(250));
        node.feed(0).applied("a", 2);
        heartbeat("a", 2, "1 cache:\"countries\"\n2 cache:\"other\"");
        assertThat(prices.isServable(leasedAt + EvictionFeed.LEASE.toNanos())).isFalse();

        time.advance(Duration.ofMillis(250));
        heartbeat("a", 2, "1 cache:\"countries\"\n2 cache:\"other\"");

        assertThat(applied).containsExactly(EMPTY_COUNTRIES);
        assertThat(prices.isServable(leasedAt + EvictionFeed.LEASE.toNanos())).isTrue();
        assertThat(leases.open("other", applied::add, this::drop).isEvicted()).isTrue();
    }

    @Test
    void aLostMessageThatTheLogHasCostsOnlyItsKey() {
        time.advance(Duration.ofSeconds(1));
        node.send(1).answer("a", 0);

        node.send(0)
                .withLog("E 0 a 1 other x\nEVICT prices 7")
                .naming("1 cache:\"prices\"")
                .answer("a", 1);

        assertThat(applied).containsExactly(new Change.Evict("prices", 7L));
        assertThat(prices.isServable(time.now())).isTrue();
    }

    @Test
    void aLeaseNeedsEveryPartitionAndNoneInDoubt() {
        time.advance(Duration.ofSeconds(1));

        node.send(0).answer("a", 0);
        assertThat(prices.isServable(time.now())).isFalse();
        node.send(1).inDoubt().answer("a", 0);
        assertThat(prices.isServable(time.now())).isFalse();
        node.send(1).answer("a", 0);

        assertThat(prices.isServable(time.now())).isTrue();
    }

    @Test
    void withoutASubscriptionALeaseCoversOnlyTheCachesThatItsHeartbeatNamed() {
        time.advance(Duration.ofSeconds(1));
        node.listening = false;
        ManualFeeds.Heartbeat earlier = node.send(0);
        assertThat(earlier.request().subjects()).isEqualTo("cache:\"prices\"");

        leases.expectTagEvictions(countries);
        earlier.answer("a", 0);
        node.send(1).answer("a", 0);

        assertThat(prices.isServable(time.now())).isTrue();
        assertThat(countries.isServable(time.now())).isFalse();
        assertThat(node.send(0).request().subjects().lines())
                .containsExactlyInAnyOrder("cache:\"prices\"", "cache:\"countries\"", "tags");
        heartbeat("a", 0, "");
        assertThat(countries.isServable(time.now())).isTrue();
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
