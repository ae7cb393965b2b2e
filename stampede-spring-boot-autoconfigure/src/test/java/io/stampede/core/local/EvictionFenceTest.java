package io.stampede.core.local;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.core.store.Validity;
import io.stampede.fixture.ManualTime;
import java.util.List;
import org.junit.jupiter.api.Test;

class EvictionFenceTest {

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
}
