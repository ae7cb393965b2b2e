package io.stampede.redis.partition;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.core.store.Change;
import io.stampede.objects.key.Groups;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class RecentEvictionsTest {

    private final RecentEvictions recent = new RecentEvictions();

    private static Change key(long id) {
        return new Change.Evict("products", id);
    }

    @Test
    void aRewindRepeatsWhatCameSinceAndOnlyOnce() {
        recent.add("a", 10, List.of(key(1)));
        recent.add("a", 20, List.of(new Change.Expire("products", 2L)));
        recent.add("b", 30, List.of(key(3)));

        assertThat(recent.heartbeatAnswered("b", 40, 15)).containsExactly(key(2));
        assertThat(recent.heartbeatAnswered("b", 50, 15)).isEmpty();
    }

    @Test
    void anEvictionThatRedisSkipsBetweenTwoWritesIsLost() {
        recent.heartbeatAnswered("a", 5, 0);
        recent.add("a", 10, List.of(key(1)));
        recent.add("a", 20, List.of(key(2)));

        assertThat(recent.lostBetween("a", 10, 30)).containsExactly(key(2));
        assertThat(recent.lostBetween("a", 20, 30)).isEmpty();
        assertThat(recent.lostBetween("a", 10, 15))
                .as("a reply that another has overtaken")
                .isEmpty();
        assertThat(recent.lostBetween("a", 0, 30)).as("a node with no record").isEmpty();
    }

    @Test
    void aFlushRepeatsNothing() {
        recent.add("a", 10, List.of(key(1)));

        assertThat(recent.heartbeatAnswered("b", 40, 0)).isEmpty();
    }

    @Test
    void whatIsNoLongerRememberedCostsItsWholeCache() {
        recent.add("a", 5, List.of(new Change.Evict("prices", 1L)));
        LongStream.rangeClosed(0, RecentEvictions.MOST).forEach(id -> recent.add("a", 20, List.of(key(id))));

        assertThat(recent.heartbeatAnswered("b", 40, 15))
                .filteredOn(Change.EvictGroup.class::isInstance)
                .containsExactly(new Change.EvictGroup(Groups.cache("products", null)));
    }
}
