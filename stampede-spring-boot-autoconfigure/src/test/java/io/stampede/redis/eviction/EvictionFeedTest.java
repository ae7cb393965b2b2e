package io.stampede.redis.eviction;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.core.store.Change;
import io.stampede.redis.eviction.EvictionFeed.Position;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each test begins with a lease that was just granted, in epoch "a" and after 10 evictions. */
class EvictionFeedTest {

    private static final Change DROP = new Change.EvictGroup("partition:0");

    private final ManualFeeds node = new ManualFeeds(1, ofSeconds(5));
    private final EvictionFeed feed = node.feed(0);
    private final List<Change> changes = node.nearCacheChanges;

    @BeforeEach
    void join() {
        assertThat(isServable()).isFalse();
        heartbeat("a", 10);
        changes.clear();
    }

    @Test
    void aLeaseEndsALittleUnderASecondAfterItsHeartbeatWasSent() {
        ManualFeeds.Heartbeat heartbeat = node.send(0);
        node.time.advance(ofMillis(300));
        heartbeat.answer("a", 10);

        node.time.advance(ofMillis(679));
        assertThat(isServable()).isTrue();
        node.time.advance(ofMillis(1));
        assertThat(isServable()).isFalse();
    }

    @Test
    void copiesOutliveALapseInWhichNoEvictionWasMissed() {
        feed.applied("a", 11);
        node.time.advance(ofSeconds(5));
        CompletableFuture<?> caller = feed.whenServingCopies(ofSeconds(1).toNanos());
        assertThat(caller).isNotDone();

        heartbeat("a", 11);

        assertThat(isServable()).isTrue();
        assertThat(caller).isCompleted();
        assertThat(changes).isEmpty();
    }

    @Test
    void aRenewalCountsOnlyOnceItsEvictionsHaveBeenApplied() {
        node.time.advance(ofMillis(500));
        heartbeat("a", 12);
        node.time.advance(ofMillis(500));

        feed.applied("a", 11);
        assertThat(isServable()).isFalse();
        feed.applied("a", 12);
        assertThat(isServable()).isTrue();
        assertThat(changes).isEmpty();
    }

    @Test
    void aNodeThatIsBehindAtTwoHeartbeatsDropsItsCopies() {
        heartbeat("a", 11);
        assertThat(changes).isEmpty();

        heartbeat("a", 11);

        assertThat(changes).containsExactly(DROP);
        assertThat(lastApplied()).isEqualTo(11);
    }

    @Test
    void aNodeThatIsBehindAfterALapseDropsItsCopiesAtOnce() {
        node.time.advance(ofSeconds(1));

        heartbeat("a", 11);

        assertThat(changes).containsExactly(DROP);
        assertThat(isServable()).isTrue();
    }

    @Test
    void aGapInTheMessagesCostsNoCopiesOnceTheLogHasFilledIt() {
        feed.applied("a", 12);
        heartbeat("a", 12);
        assertThat(lastApplied()).isEqualTo(10);

        ManualFeeds.Heartbeat heartbeat = node.send(0);
        assertThat(heartbeat.request().readsLog()).isTrue();
        heartbeat
                .withLog("E 0 a 11 other x\nEVICT prices 1\nE 0 a 12 other y\nEVICT prices 2")
                .answer("a", 12);

        assertThat(changes).containsExactly(new Change.Evict("prices", 1L), new Change.Evict("prices", 2L));
        assertThat(lastApplied()).isEqualTo(12);
        assertThat(feed.mayHaveMissed(new Position("a", 12), node.time.now() + 1))
                .isFalse();
    }

    @Test
    void repeatedMessagesAndThoseOfOtherEpochsAreNotCounted() {
        feed.applied("a", 9);
        feed.applied("b", 11);

        assertThat(changes).isEmpty();
        assertThat(lastApplied()).isEqualTo(10);
    }

    @Test
    void aNewEpochOrACountThatWentBackDropsTheCopies() {
        heartbeat("b", 10);
        heartbeat("b", 9);

        assertThat(changes).containsExactly(DROP, DROP);
        assertThat(lastApplied()).isEqualTo(9);
    }

    @Test
    void aMessageThatOvertakesTheHeartbeatsReplyCostsNoCopies() {
        ManualFeeds.Heartbeat heartbeat = node.send(0);
        feed.applied("a", 11);

        heartbeat.answer("a", 10);

        assertThat(changes).isEmpty();
        assertThat(lastApplied()).isEqualTo(11);
    }

    @Test
    void stoppingCancelsARenewalThatWasWaitingAndOneThatComesLate() {
        heartbeat("a", 11);
        ManualFeeds.Heartbeat late = node.send(0);

        feed.stop();
        feed.applied("a", 11);
        assertThat(isServable()).isFalse();
        late.answer("a", 11);

        assertThat(isServable()).isFalse();
    }

    @Test
    void neitherAServerInDoubtNorAHeartbeatWithoutASubscriptionLetsCopiesBeServed() {
        node.time.advance(ofSeconds(1));

        node.send(0).inDoubt().answer("a", 10);
        assertThat(isServable()).isFalse();
        node.listening = false;
        heartbeat("a", 10);

        assertThat(isServable()).isFalse();
    }

    @Test
    void aWaitForAnEvictionEndsWithItsMessageOrWithALaterHeartbeat() {
        ManualFeeds.Heartbeat earlier = node.send(0);
        node.time.advance(ofMillis(1));
        CompletableFuture<?> next = feed.whenHeard(new Position("a", 11), node.time.now());
        assertThat(node.hurried).isZero();
        CompletableFuture<?> unknown = feed.whenHeard(Position.UNKNOWN, node.time.now());
        assertThat(node.hurried).isOne();

        earlier.answer("a", 10);
        assertThat(next).isNotDone();
        feed.applied("a", 11);
        assertThat(next).isCompleted();
        node.send(0).inDoubt().answer("a", 11);
        assertThat(unknown).isNotDone();
        heartbeat("a", 11);

        assertThat(unknown).isCompleted();
    }

    @Test
    void aWaitThatTimesOutHasHeardNothing() {
        long began = node.time.now() + 1;
        CompletableFuture<?> heard = feed.whenHeard(new Position("a", 11), began);

        node.time.advance(EvictionFeed.LEASE);

        assertThat(heard).isCompleted();
        assertThat(feed.hasHeard(new Position("a", 11), began)).isFalse();
    }

    private void heartbeat(String epoch, long evictions) {
        node.send(0).answer(epoch, evictions);
    }

    private long lastApplied() {
        return node.send(0).request().number();
    }

    private boolean isServable() {
        return feed.servesCopies(node.time.now());
    }

    @ParameterizedTest
    @CsvSource({"10, 500", "600, 600", "5000, 980"})
    void aShortOutageTtlEndsItEarly(long outageTtlMillis, long servableMillis) {
        ManualFeeds brief = new ManualFeeds(1, ofMillis(outageTtlMillis));
        ManualFeeds.Heartbeat heartbeat = brief.send(0);

        heartbeat.answer("a", 0);

        long end = heartbeat.sent + ofMillis(servableMillis).toNanos();
        assertThat(List.of(brief.feed(0).servesCopies(end - 1), brief.feed(0).servesCopies(end)))
                .containsExactly(true, false);
    }
}
