package io.stampede.redis.store;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.core.store.Lifetime;
import java.nio.ByteBuffer;
import java.time.Duration;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StoredValueTest {

    private static final long YEAR = Duration.ofDays(365).toNanos();
    private static final Lifetime LONGEST = new Lifetime(0, YEAR, YEAR, 0, 0);
    private static final int JITTER_AT = 32;

    @ParameterizedTest
    @ValueSource(floats = {0, 0.25f, 0.3333333f, 0.99999994f})
    void aReloadAgeLeavesTheJitterAsReleaseC3c41bfReadsIt(float jitter) {
        for (long reloadAge : new long[] {0, 1_999_000_000, YEAR - 1}) {
            byte[] stored = StoredValue.write(1, new Lifetime(0, YEAR, YEAR, 0, jitter, reloadAge), new byte[0]);

            double asRead = ByteBuffer.wrap(stored).getDouble(JITTER_AT);
            assertThat(asRead).isGreaterThanOrEqualTo(0).isLessThan(1);
            assertThat((float) asRead).isEqualTo(jitter);
        }
    }

    @ParameterizedTest
    @ValueSource(floats = {0, 0.3333333f, 0.99999994f})
    void aValueOfThatReleaseHasNoReloadAge(float jitter) {
        byte[] stored = ByteBuffer.allocate(StoredValue.HEADER_BYTES)
                .putDouble(1)
                .putDouble(JITTER_AT, jitter)
                .array();

        assertThat(StoredValue.read(stored, 2, 0, LONGEST).lifetime())
                .extracting(Lifetime::jitterPosition, Lifetime::reloadAge)
                .containsExactly(jitter, Lifetime.NO_RELOAD);
    }
}
