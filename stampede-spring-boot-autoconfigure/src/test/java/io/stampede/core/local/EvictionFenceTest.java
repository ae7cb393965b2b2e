package io.stampede.core.local;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.core.store.Address;
import io.stampede.core.store.Validity;
import io.stampede.fixture.ManualTime;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class EvictionFenceTest {

    private static final List<String> CACHE = List.of("cache");

    private final ManualTime time = new ManualTime();
    private final EvictionFence fence = new EvictionFence(time);

    @Test
    void evictingAGroupEndsOnlyTheEntriesInIt() {
        Validity tagged = fence.validity(List.of("cache", "tag"));
        Validity untagged = fence.validity(List.of("cache"));

        fence.evictGroup("tag");

        assertThat(tagged.isNotEvicted()).isFalse();
        assertThat(tagged.isServable(time.now())).isFalse();
        assertThat(untagged.isServable(time.now())).isTrue();
    }

    @Test
    void aGroupThatIsUsedAgainDoesNotReviveItsOldEntries() {
        Validity before = fence.validity(List.of("tag"));
        fence.evictGroup("tag");

        Validity after = fence.validity(List.of("tag"));

        assertThat(before.isNotEvicted()).isFalse();
        assertThat(after.isNotEvicted()).isTrue();
    }

    @Test
    void anEvictedKeyOutdatesOnlyWhatBeganEarlier() {
        long before = time.now();
        fence.stamp("products", 1L);
        long after = time.now();

        assertThat(fence.mayHaveEvicted("products", 1L, List.of(), before)).isTrue();
        assertThat(fence.mayHaveEvicted("products", 1L, List.of(), after)).isFalse();
        assertThat(fence.mayHaveEvicted("products", 2L, List.of(), before)).isFalse();
        assertThat(fence.mayHaveEvicted("prices", 1L, List.of(), before)).isFalse();
    }

    @Test
    void anEvictedGroupOutdatesItsKeysEvenIfItHadNoEntries() {
        long before = time.now();
        fence.evictGroup("tag");

        assertThat(fence.mayHaveEvicted("products", 1L, List.of("cache", "tag"), before))
                .isTrue();
        assertThat(fence.mayHaveEvicted("products", 1L, List.of("cache"), before))
                .isFalse();
    }

    @Test
    void anEvictionIsNotForgottenHoweverManyFollow() {
        long before = time.now();
        fence.stamp("products", 1L);

        for (long id = 0; id < 100_000; id++) {
            fence.stamp("prices", id);
        }

        assertThat(fence.mayHaveEvicted("products", 1L, List.of(), before)).isTrue();
    }

    @Test
    void evictionsOfOtherKeysOutdateNothingWhileTheyAreRemembered() {
        long before = time.now();
        LongStream.range(0, 20_000).forEach(id -> fence.stamp("products", id));

        assertThat(LongStream.range(-1000, 0).filter(id -> fence.mayHaveEvicted("products", id << 20, CACHE, before)))
                .isEmpty();
    }

    @Test
    void evictionsInAnotherCacheOutdateNothingHoweverManyOrOldTheyAre() {
        long before = time.now();
        fence.stamp("products", -1L);
        LongStream.range(0, 100_000).forEach(id -> fence.stamp("prices", id));

        assertThat(LongStream.range(1, 1000).map(id -> fence.lastEviction("products", new Address(id, CACHE), before)))
                .containsOnly(EvictionFence.NEVER);
        time.advance(Duration.ofMinutes(1));
        fence.forgetOld(time.now());
        assertThat(fence.mayHaveEvicted("prices", 7L, CACHE, before)).isTrue();
        assertThat(fence.mayHaveEvicted("products", -1L, CACHE, before)).isTrue();
        assertThat(fence.mayHaveEvicted("stock", 7L, CACHE, before)).isFalse();
    }

    @Test
    void aDroppedGroupOutdatesItsKeysButIsNoEviction() {
        long before = time.now();
        fence.dropGroup("cache");

        assertThat(fence.mayHaveEvicted("products", 1L, CACHE, before)).isTrue();
        assertThat(fence.lastEviction("products", new Address(1L, CACHE), before))
                .isEqualTo(EvictionFence.NEVER);
    }

    @Test
    void aKeyThatChangesAfterItsEvictionIsStillKnown() {
        long before = time.now();
        List<Long> key = new ArrayList<>(List.of(1L));
        fence.stamp("products", key);
        key.clear();

        assertThat(fence.mayHaveEvicted("products", List.of(1L), CACHE, before)).isTrue();
    }
}
