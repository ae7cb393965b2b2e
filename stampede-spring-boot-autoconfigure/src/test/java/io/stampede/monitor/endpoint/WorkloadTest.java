package io.stampede.monitor.endpoint;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.stampede.StampedeBatch;
import io.stampede.StampedeSafe;
import io.stampede.fixture.ManualTime;
import io.stampede.fixture.Node;
import io.stampede.monitor.advice.Recommendation;
import io.stampede.monitor.advice.Recommendation.Code;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** Advice and the forecast count the work that an upstream really has to do. */
class WorkloadTest extends OperatorTest {

    static class Rows {

        private final ManualTime time;

        Rows(ManualTime time) {
            this.time = time;
        }

        @StampedeSafe(name = "rows", ttl = "60s")
        public String find(long id, long millis) {
            time.advance(Duration.ofMillis(millis));
            return "row";
        }

        @StampedeBatch
        @StampedeSafe(name = "batches", ttl = "60s")
        public Map<Long, String> findAll(Collection<Long> ids) {
            time.advance(Duration.ofMillis(200));
            return ids.stream().collect(Collectors.toMap(id -> id, id -> "row"));
        }
    }

    private Node oneAtATime(String... properties) {
        return watched(app(Items.class, Rows.class, ManualTime.class))
                .properties(
                        ITEMS + "upstream=db",
                        "stampede.caches.rows.upstream=db",
                        "stampede.caches.batches.upstream=db",
                        "stampede.upstreams.db.concurrency=1")
                .properties(properties)
                .start();
    }

    private static void readRows(Node node, int keys, long millis) {
        LongStream.range(0, keys).forEach(id -> node.bean(Rows.class).find(id, millis));
    }

    private static List<Recommendation> advice(Node node) {
        return overview(node).caches().stream()
                .flatMap(cache -> cache.advice().stream())
                .toList();
    }

    private static long loadsDue(Node node) {
        return overview(node).upstreams().get(0).due().loads().stream()
                .mapToLong(Long::longValue)
                .sum();
    }

    @Test
    void aFewSlowKeysBesideManyQuickOnesAreHealthy() {
        Node node = oneAtATime();
        readRows(node, 1000, 1);
        readKeys(node, 5, 500);

        assertThat(advice(node)).isEmpty();
        assertThat(report(node, "items").advice()).isEmpty();
    }

    @Test
    void cachesThatEachFitCanBeTooMuchTogether() {
        Node node = oneAtATime();
        readRows(node, 250, 100);
        readKeys(node, 50, 500);

        List<Recommendation> advice = report(node, "items").advice();
        assertThat(advice).extracting(Recommendation::code).containsExactly(Code.UPSTREAM_TOO_SMALL);
        assertThat(advice.get(0).figures().get("spreadNeededMillis").doubleValue())
                .isCloseTo(50_000, within(1.0));
        assertThat(advice(node)).hasSize(2);
    }

    @Test
    void aLongLivedNeighbourCountsOnlyForWhatFallsDueWithinTheTtl() {
        Node node = oneAtATime("stampede.caches.rows.ttl=1h");
        readRows(node, 200, 500);
        readKeys(node, 5, 500);

        assertThat(advice(node)).isEmpty();
    }

    @Test
    void aBatchIsOneLoad() {
        Node node = oneAtATime("stampede.caches.batches.jitter=5%");
        for (long first = 0; first < 1000; first += 100) {
            node.bean(Rows.class)
                    .findAll(LongStream.range(first, first + 100).boxed().toList());
        }

        assertThat(advice(node)).isEmpty();
        // Ten loads, spread over at most six steps that are each rounded up.
        assertThat(loadsDue(node)).isBetween(10L, 16L);
    }

    @Test
    void keysThatHaveExpiredAreNoWork() {
        Node node = oneAtATime(ITEMS + "ttl=10s");
        readKeys(node, 500, 1);
        pass(node, 11);
        node.bean(Items.class).takeMillis(500);
        node.bean(Items.class).find(1000);
        node.bean(Items.class).find(1001);

        assertThat(node.engine("items").keys()).isEqualTo(502);
        assertThat(advice(node)).extracting(Recommendation::code).isSubsetOf(Code.SELDOM_READ);
    }

    @Test
    void aKeyThatIsBeingReadFallsDueAgainAndAgain() {
        Node node = oneAtATime(ITEMS + "ttl=10s", ITEMS + "jitter=0");
        readKeys(node, 1, 10);
        readEvenly(node, 0, 100, 2);

        assertThat(loadsDue(node)).isEqualTo(6);
    }
}
