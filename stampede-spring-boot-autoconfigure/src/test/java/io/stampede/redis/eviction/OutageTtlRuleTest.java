package io.stampede.redis.eviction;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.fixture.ManualTime;
import io.stampede.redis.partition.Partitions;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OutageTtlRuleTest {

    private static final long SECOND = 1_000_000_000;

    private final EvictedCaches evictedCaches = new EvictedCaches();
    private final Partitions partitions = new Partitions(2, List::of, new ManualTime());
    private final OutageTtl outageTtl = new OutageTtl(Duration.ofSeconds(5), evictedCaches, partitions);

    @BeforeEach
    void evictProducts() {
        evictedCaches.expect("products", false);
    }

    private boolean isOverdue(String cache, long loadedAt, long now) {
        return outageTtl.of(cache).isOverdue((now - loadedAt) * SECOND, now * SECOND, false);
    }

    @ParameterizedTest
    @CsvSource({"-3600, 5", "-1, 5", "1, 6", "5, 20", "20, 80", "299, 1196"})
    void aValueLastsTheLongerTheLaterAfterASilenceItWasLoaded(long loadedAt, long overdueAt) {
        partitions.of(0).nodeFellSilentAt(0);

        assertThat(isOverdue("products", loadedAt, overdueAt - 1)).isFalse();
        assertThat(isOverdue("products", loadedAt, overdueAt)).isTrue();
        assertThat(isOverdue("countries", loadedAt, overdueAt)).isFalse();
    }

    @Test
    void aValueFromFiveMinutesAfterTheSilenceIsNeverOverdue() {
        partitions.of(0).nodeFellSilentAt(0);

        assertThat(isOverdue("products", 300, 86_400)).isFalse();
    }

    @Test
    void nothingIsOverdueOnceTheNodeIsBackInEveryPartition() {
        partitions.of(0).nodeFellSilentAt(0);
        partitions.of(1).nodeFellSilentAt(0);

        partitions.of(0).nodeFellSilentAt(Partitions.NOBODY_IS_SILENT);
        assertThat(isOverdue("products", -1, 10)).isTrue();

        partitions.of(1).nodeFellSilentAt(Partitions.NOBODY_IS_SILENT);
        assertThat(isOverdue("products", -1, 10)).isFalse();
    }
}
