package io.stampede.monitor.endpoint;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.StampedeEvict;
import io.stampede.StampedeSafe;
import io.stampede.core.store.Count;
import io.stampede.fixture.App;
import io.stampede.fixture.ManualTime;
import io.stampede.fixture.Node;
import io.stampede.monitor.advice.Recommendation;
import io.stampede.monitor.advice.Recommendation.Code;
import io.stampede.monitor.changes.RefreshChecker;
import io.stampede.testing.Slowest;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.function.LongConsumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** What refreshes find, in virtual time. */
@Slowest
class ChangeAdviceTest extends OperatorTest {

    private static final String OFFERS = "stampede.caches.offers.";
    private static final int KEYS = 50;

    /** It has no equals. */
    static class Offer {
        int price;
        long loadedAt;
    }

    static class Table {
        final int[] prices = new int[KEYS];
        boolean stamped;
        long loads;
        LongConsumer duringLoad = id -> {};
    }

    static class Offers {
        private final Table table;

        Offers(Table table) {
            this.table = table;
        }

        @StampedeSafe(name = "offers", ttl = "5s")
        public Offer find(long id) {
            Offer offer = new Offer();
            offer.price = table.prices[(int) id];
            offer.loadedAt = table.stamped ? ++table.loads : 0;
            table.duringLoad.accept(id);
            return offer;
        }
    }

    static class Writes {
        @StampedeEvict(name = "offers")
        public void evict(long id) {}
    }

    private final Table table = new Table();
    private Node node;

    private App offers(Class<?>... more) {
        return watched(app(Offers.class, ManualTime.class)).with(more).bean(Table.class, table);
    }

    /** Reads every key once a second. */
    private void read(int seconds) {
        for (int second = 0; second < seconds; second++) {
            Offers offers = node.bean(Offers.class);
            for (int id = 0; id < KEYS; id++) {
                offers.find(id);
            }
            tick(Duration.ofSeconds(1));
        }
    }

    /** Virtual time would outrun the background thread, so the test compares on its own. */
    private void tick(Duration time) {
        node.bean(RefreshChecker.class).run();
        node.bean(ManualTime.class).advance(time);
    }

    private List<Recommendation> advice(Code code) {
        return overview(node).caches().get(0).advice().stream()
                .filter(advice -> advice.code() == code)
                .toList();
    }

    private long refreshes() {
        return node.count("offers", Count.REFRESH_CHANGED)
                + node.count("offers", Count.REFRESH_UNCHANGED)
                + node.count("offers", Count.REFRESH_INCONCLUSIVE)
                + suspects(node, "offers");
    }

    /**
     * Half a second of traffic, in which a key is written about once in each ttl. A write may come during a load, and
     * its eviction comes at once or up to 1.5 s later, so refreshes fall between the two.
     */
    private void race(Random random, int forgetsOneIn) {
        Offers offers = node.bean(Offers.class);
        LongConsumer write = id -> {
            table.prices[(int) id]++;
            if (forgetsOneIn > 0 && random.nextInt(forgetsOneIn) == 0) {
                return;
            }
            Runnable evict = switch (random.nextInt(400)) {
                case 0 -> () -> node.cache("offers").clear();
                default -> () -> node.bean(Writes.class).evict(id);
            };
            if (random.nextBoolean()) {
                evict.run();
            } else {
                node.bean(ManualTime.class).after(random.nextLong(1_500_000_000), evict);
            }
        };
        table.duringLoad = id -> {
            if (random.nextInt(10) == 0) {
                write.accept(id);
            }
        };
        for (int id = 0; id < KEYS; id++) {
            if (random.nextInt(12) == 0) {
                write.accept(id);
            }
            offers.find(id);
        }
        tick(Duration.ofMillis(500));
    }

    static IntStream seeds() {
        return IntStream.rangeClosed(1, Integer.getInteger("seeds", 8));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void oneWriteInTwentyWithNoEvictionIsFoundWithin200Refreshes(int seed) {
        table.stamped = seed % 2 == 0;
        node = offers(Writes.class).properties(OFFERS + "jitter=0").start();
        Random random = new Random(seed);

        while (advice(Code.CHANGED_WITHOUT_EVICTION).isEmpty() && refreshes() <= 200) {
            race(random, 20);
        }

        assertThat(refreshes()).isLessThanOrEqualTo(200);
        assertThat(advice(Code.CHANGED_WITHOUT_EVICTION).get(0).fields()).containsExactly("price");
    }

    @Test
    void withEveryWriteEvictedNoneOf100000RefreshesCountsAsChanged() {
        node = offers(Writes.class).properties(OFFERS + "jitter=0").start();
        Random random = new Random(1);
        int mostSuspects = 0;

        while (refreshes() < 100_000) {
            table.stamped = true;
            race(random, 0);
            mostSuspects = Math.max(mostSuspects, suspects(node, "offers"));
        }

        assertThat(mostSuspects).as("refreshes that came before an eviction").isPositive();
        assertThat(node.count("offers", Count.FENCED_WRITE)).isPositive();
        assertThat(node.count("offers", Count.REFRESH_CHANGED)).isZero();
        assertThat(advice(Code.CHANGED_WITHOUT_EVICTION)).isEmpty();
    }

    private void changeKey7Unnoticed() {
        read(12);
        table.prices[7] = 987_654;
        read(12);
    }

    @Test
    void theAdviceNamesTheKeyTheFieldAndTheTimeAndLastsAnHour() {
        node = offers(Writes.class).start();
        changeKey7Unnoticed();

        Recommendation advice = advice(Code.CHANGED_WITHOUT_EVICTION).get(0);
        assertThat(advice.exampleKeys()).containsExactly("7");
        assertThat(advice.message()).contains("price").doesNotContain("987");
        assertThat(advice.figures())
                .containsEntry("changed", 1L)
                .containsEntry("refreshes", refreshes())
                .containsEntry("share", 1.0 / refreshes());
        assertThat(advice.figures().get("longestOldValueMillis").doubleValue()).isBetween(2000.0, 5000.0);
        KeyReport key =
                report(node, "offers", null, "changedRefreshes", "1").keys().get(0);
        assertThat(key.key()).isEqualTo("7");
        assertThat(key.changedRefreshes()).isEqualTo(1);
        assertThat(key.unchangedRefreshes()).isEqualTo(key.loads() - 2);
        assertThat(advice(Code.VALUES_RARELY_CHANGE)).isEmpty();

        pass(node, 3601);
        assertThat(advice(Code.CHANGED_WITHOUT_EVICTION)).isEmpty();
    }

    @Test
    void exampleKeysObeyShowKeys() {
        node = offers(Writes.class)
                .properties("management.endpoint.stampede.show-keys=never")
                .start();
        changeKey7Unnoticed();

        assertThat(advice(Code.CHANGED_WITHOUT_EVICTION).get(0).exampleKeys())
                .singleElement()
                .matches(Fingerprints::isFingerprint);
    }

    @Test
    void aCacheThatReliesOnItsTtlHasTheCountButNoAdvice() {
        node = offers().start();
        changeKey7Unnoticed();

        assertThat(report(node, "offers").changedRefreshes()).isEqualTo(1);
        assertThat(advice(Code.CHANGED_WITHOUT_EVICTION)).isEmpty();
    }

    @Test
    void aPutAnExpiryAndARefreshThatWasAskedForAreNotForgottenEvictions() {
        node = offers(Writes.class)
                .properties(OFFERS + "stale-while-revalidate=5s", OFFERS + "refresh=CALLER")
                .start();
        read(12);

        Offer put = new Offer();
        put.price = 5;
        node.cache("offers").put(1L, put);
        table.prices[2]++;
        node.cache("offers").expire(2L);
        table.prices[3]++;
        node.stampede().refresh(() -> node.bean(Offers.class).find(3));
        read(20);

        assertThat(report(node, "offers").changedRefreshes()).isZero();
    }

    @Test
    void aBusyCacheThatNeverChangesIsAdvisedATtlThatSavesTheLoadsAndEndsTheAdvice() {
        node = offers().start();
        read(100);
        Recommendation advice = advice(Code.VALUES_RARELY_CHANGE).get(0);
        long before = node.count("offers", Count.LOAD);
        read(60);
        long loadsInAMinute = node.count("offers", Count.LOAD) - before;

        node = offers().properties(advice.property() + "=" + advice.value()).start();
        read(100);
        before = node.count("offers", Count.LOAD);
        read(60);

        assertThat(overview(node).caches().get(0).advice()).isEmpty();
        assertThat((double) loadsInAMinute - (node.count("offers", Count.LOAD) - before))
                .isBetween(
                        0.8 * advice.figures().get("loadsSaved").longValue(),
                        1.2 * advice.figures().get("loadsSaved").longValue());
    }

    @Test
    void valuesThatDifferOnEveryLoadGetNeitherAdvice() {
        table.stamped = true;
        node = offers(Writes.class).start();
        read(100);

        assertThat(report(node, "offers").inconclusiveRefreshes()).isGreaterThan(500);
        assertThat(report(node, "offers").advice()).isEmpty();
    }
}
