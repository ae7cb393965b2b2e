package io.stampede.monitor.endpoint;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.StampedeSafe;
import io.stampede.fixture.ManualTime;
import io.stampede.fixture.Node;
import io.stampede.monitor.advice.Recommendation;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class CopyAdviceTest extends OperatorTest {

    static class Tables {
        @StampedeSafe(name = "items", ttl = "60s")
        public List<int[]> rows(int count) {
            return IntStream.range(0, count).mapToObj(row -> new int[] {row}).toList();
        }
    }

    private static List<Recommendation> adviceAfter(Node node, int rows, int readsPerSecond) {
        for (int i = 0; i < readsPerSecond; i++) {
            node.bean(Tables.class).rows(rows);
            node.bean(ManualTime.class).advance(Duration.ofSeconds(1).dividedBy(readsPerSecond));
        }
        return overview(node).caches().get(0).advice();
    }

    @Test
    void onlyALargeValueThatIsReadOftenRaisesAdviceAndItsFixEndsIt() {
        Node node = watched(app(Tables.class, ManualTime.class)).start();
        assertThat(adviceAfter(node, 10, 100)).isEmpty();
        assertThat(adviceAfter(node, 20_000, 20)).isEmpty();

        List<Recommendation> raised = adviceAfter(node, 20_000, 800);

        assertThat(raised).extracting(Recommendation::code).containsExactly(Recommendation.Code.COPYING_COSTLY);
        String fix = raised.get(0).property() + "=" + raised.get(0).value();
        assertThat(fix).isEqualTo(ITEMS + "copy=false");
        Node fixed =
                watched(app(Tables.class, ManualTime.class)).properties(fix).start();
        assertThat(adviceAfter(fixed, 20_000, 800)).isEmpty();
    }
}
