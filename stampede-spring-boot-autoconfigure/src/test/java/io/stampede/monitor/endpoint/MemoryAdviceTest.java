package io.stampede.monitor.endpoint;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.fixture.Node;
import io.stampede.monitor.advice.Recommendation;
import io.stampede.testing.Slow;
import org.junit.jupiter.api.Test;

@Slow
class MemoryAdviceTest extends OperatorTest {

    @Test
    void entriesLeavingForMemoryNameTheMemoryPropertyAndItsValueMendsThat() {
        Node node = items("stampede.local.max-memory=16KB").start();
        readKeys(node, 200, 1);

        CacheReport report = report(node, "items");
        assertThat(report.heapBytes()).isBetween(14L * 1024, 16L * 1024);
        assertThat(report.evictions().memory()).isEqualTo(200 - report.entries());
        assertThat(report.evictions().size()).isZero();
        assertThat(report.advice())
                .extracting(Recommendation::code)
                .containsExactly(Recommendation.Code.EVICTED_FOR_MEMORY);
        Recommendation advice = report.advice().get(0);
        assertThat(advice.property()).isEqualTo("stampede.local.max-memory");

        Node mended = items(advice.property() + "=" + advice.value()).start();
        readKeys(mended, 200, 1);
        assertThat(report(mended, "items").advice()).isEmpty();
    }

    @Test
    void aValueLargerThanTheLimitIsReturnedAndReported() {
        Node node = items("stampede.local.max-memory=16KB").start();
        String large = "x".repeat(20_000);

        assertThat(node.cache("items").get(1, () -> large)).isEqualTo(large);

        CacheReport report = report(node, "items");
        assertThat(report.entries()).isZero();
        assertThat(report.fencedWrites()).isZero();
        assertThat(report.bypasses().memory()).isEqualTo(1);
        assertThat(report.advice().get(0).message()).contains("larger than the whole memory limit");
    }
}
