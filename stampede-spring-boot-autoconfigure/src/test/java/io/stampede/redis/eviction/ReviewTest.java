package io.stampede.redis.eviction;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.redis.partition.Partitions;
import org.junit.jupiter.api.Test;

class ReviewTest {

    private static final long SECOND = 1_000_000_000;

    /** Redis's clock shows 100 s, and this node's shows 1,000 s. */
    private static final long NOW = 100_000_000;

    private static final long RECEIVED = 1000 * SECOND;

    @Test
    void anIdleNodeIsNotSilentHoweverShortOutageTtlIs() {
        Review review = Review.parse("node 97000000 idle");

        assertThat(review.hasSilentNodes(NOW)).isFalse();
        assertThat(review.latestSilence(NOW, RECEIVED, SECOND)).isEqualTo(Partitions.NOBODY_IS_SILENT);
    }

    @Test
    void aPauseShorterThanOutageTtlIsOnlyWatched() {
        Review review = Review.parse("node 96000000 paused");

        assertThat(review.hasSilentNodes(NOW)).isTrue();
        assertThat(review.latestSilence(NOW, RECEIVED, 5 * SECOND)).isEqualTo(Partitions.NOBODY_IS_SILENT);
    }

    @Test
    void theLatestSilenceCountsWhetherOrNotItsNodeIsStillListed() {
        assertThat(Review.parse("node 90000000 a\nnode 94000000 b\nlost 50000000")
                        .latestSilence(NOW, RECEIVED, 5 * SECOND))
                .isEqualTo(994 * SECOND);
        assertThat(Review.parse("node 100000000 a\nlost 50000000").latestSilence(NOW, RECEIVED, 5 * SECOND))
                .isEqualTo(950 * SECOND);
    }
}
