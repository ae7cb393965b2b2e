package io.stampede.core.local;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.core.policy.Policies;
import io.stampede.core.store.Address;
import io.stampede.core.store.Change;
import io.stampede.core.store.Count;
import io.stampede.core.store.Counts;
import io.stampede.core.store.Entry;
import io.stampede.core.store.KeyState;
import io.stampede.core.store.LateGroups;
import io.stampede.core.store.Lifetime;
import io.stampede.fixture.ManualTime;
import io.stampede.objects.copy.ValueCopier;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class MemoryBoundTest {

    private static final long LIMIT = 1_000_000;
    /** A little under a hundredth of the limit, with its key. */
    private static final String VALUE = "x".repeat(9_700);

    private static final Duration TTL = Duration.ofMinutes(1);

    private final ManualTime time = new ManualTime();
    private final LocalBackend backend = new LocalBackend(time, new ValueCopier(), LIMIT);
    private final TestCache first = new TestCache("first");
    private final TestCache second = new TestCache("second");

    private final class TestCache {
        final String name;
        final Counts counts = new Counts();
        final LocalStore store;

        TestCache(String name) {
            this(name, 10_000);
        }

        TestCache(String name, int maximumSize) {
            this.name = name;
            store = backend.open(name, Policies.of("ttl=1m", "maximum-size=" + maximumSize), Object.class, counts);
        }

        void put(long key, Object value) {
            Lifetime lifetime = new Lifetime(time.now(), TTL.toNanos(), TTL.toNanos(), 0, 0);
            store.write(
                    store.ticketToPut(new Address(key, List.of(name))),
                    LateGroups.NONE,
                    validity -> new Entry(value, lifetime, validity));
        }

        void fill(long from, long to) {
            LongStream.range(from, to).forEach(key -> put(key, VALUE));
        }

        void hit(long from, long to, int times) {
            for (long key = from; key < to; key++) {
                for (int i = 0; i < times; i++) {
                    store.peek(key).countHit(0);
                }
            }
        }

        long values(long from, long to) {
            return LongStream.range(from, to)
                    .mapToObj(store::peek)
                    .filter(keyState -> keyState != null && keyState.entry() != null)
                    .count();
        }

        long bytes() {
            return store.keyStates().values().stream()
                    .mapToLong(KeyState::bytes)
                    .sum();
        }
    }

    @Test
    void allCachesTogetherAreWithinTheLimitAfterEveryWrite() {
        for (long key = 0; key < 500; key++) {
            (key % 2 == 0 ? first : second).put(key, VALUE);
            assertThat(first.bytes() + second.bytes()).isLessThanOrEqualTo(LIMIT);
        }

        long kept = first.values(0, 500) + second.values(0, 500);
        assertThat(kept).isBetween(93L, 100L);
        assertThat(first.counts.get(Count.EVICTED_FOR_MEMORY) + second.counts.get(Count.EVICTED_FOR_MEMORY))
                .isEqualTo(500 - kept);
        assertThat(first.counts.get(Count.EVICTED_FOR_SIZE)).isZero();
    }

    @Test
    void hotEntriesSurviveAScanOfTheirOwnCacheAndOfAnother() {
        first.fill(0, 20);
        first.hit(0, 20, 20);

        first.fill(20, 1000);
        second.fill(0, 1000);

        assertThat(first.values(0, 20)).isEqualTo(20);
        assertThat(first.values(20, 1000)).isZero();
    }

    @Test
    void entriesThatAreNoLongerReadLeaveInTheEnd() {
        first.fill(0, 20);
        first.hit(0, 20, 1000);

        second.fill(0, 7000);

        assertThat(first.values(0, 20)).isZero();
    }

    @Test
    void aReplacedValueStopsCounting() {
        IntStream.range(0, 10).forEach(round -> first.fill(0, 90));

        assertThat(first.values(0, 90)).isEqualTo(90);
        assertThat(first.counts.get(Count.EVICTED_FOR_MEMORY)).isZero();
    }

    @Test
    void evictedAndExpiredEntriesGoBeforeAnyLiveOneHoweverHotTheyWere() {
        List<Runnable> endings = List.of(
                () -> backend.apply(new Change.EvictGroup("first")),
                () -> LongStream.range(0, 90).forEach(key -> backend.apply(new Change.Evict("first", key))),
                () -> time.advance(TTL));
        for (Runnable ending : endings) {
            first.fill(0, 90);
            first.hit(0, 90, 50);
            ending.run();

            second.fill(0, 90);

            assertThat(second.values(0, 90)).isEqualTo(90);
            backend.apply(new Change.EvictGroup("second"));
        }
        assertThat(first.counts.get(Count.EVICTED_FOR_MEMORY)).isZero();
    }

    @Test
    void evictedAndExpiredEntriesKeepNoNewKeyOutOfAFullTable() {
        TestCache small = new TestCache("small", 1000);
        List<Runnable> endings = List.of(
                () -> backend.apply(new Change.EvictGroup("small")),
                () -> LongStream.range(0, 1000).forEach(key -> backend.apply(new Change.Evict("small", key))),
                () -> time.advance(TTL));
        long next = 1000;
        for (Runnable ending : endings) {
            for (int round = 0; round < 10; round++) {
                LongStream.range(0, 1000).forEach(key -> small.put(key, "hot"));
                small.values(0, 1000);
            }
            ending.run();

            LongStream.range(next, next + 500).forEach(key -> small.put(key, "new"));

            assertThat(small.values(next, next + 500)).isGreaterThan(480);
            backend.apply(new Change.EvictGroup("small"));
            next += 500;
        }
    }

    @Test
    void aRepeatedScanOfALittleMoreThanFitsMostlyHits() {
        int hits = 0;
        for (int pass = 0; pass < 10; pass++) {
            hits = 0;
            for (long key = 0; key < 120; key++) {
                if (first.values(key, key + 1) == 1) {
                    first.hit(key, key + 1, 1);
                    hits++;
                } else {
                    first.put(key, VALUE);
                }
            }
        }

        assertThat(hits).isGreaterThan(70);
    }

    @Test
    void entriesThatLeftForMaximumSizeStopCounting() {
        TestCache small = new TestCache("small", 5);
        first.fill(0, 50);

        small.fill(0, 1000);

        assertThat(first.values(0, 50)).isEqualTo(50);
        assertThat(small.counts.get(Count.EVICTED_FOR_MEMORY)).isZero();
    }

    @Test
    void aValueLargerThanTheLimitRemovesOnlyTheOneThatItReplaces() {
        first.fill(0, 50);

        first.put(0, "x".repeat((int) LIMIT));

        assertThat(first.values(0, 1)).isZero();
        assertThat(first.values(1, 50)).isEqualTo(49);
        assertThat(first.counts.get(Count.TOO_LARGE_FOR_MEMORY)).isEqualTo(1);
    }

    @Test
    void keysWithoutValuesCountToo() {
        LongStream.range(0, 9000).forEach(key -> first.store.keyState("k".repeat(200) + key));

        assertThat(first.store.keys()).isBetween(2000L, 3000L);
    }

    @Test
    void racingWritersAndEvictionsLeaveTheAccountRight() throws InterruptedException {
        List<Thread> writers = new ArrayList<>();
        for (int i = 0; i < 4; i++) {
            writers.add(new Thread(() -> {
                for (long key = 0; key < 2000; key++) {
                    first.put(key % 300, VALUE);
                    backend.apply(new Change.Evict("first", key % 7));
                }
            }));
        }
        writers.forEach(Thread::start);
        for (Thread writer : writers) {
            writer.join();
        }
        assertThat(first.bytes()).isLessThanOrEqualTo(LIMIT);
        time.advance(TTL);

        second.fill(0, 93);
        assertThat(second.values(0, 93)).isEqualTo(93);
        second.fill(93, 102);
        assertThat(second.values(0, 102)).isLessThan(102);
    }

    @Test
    void withManyKeysAnotherThreadMakesRoomBeforeAWriterHasTo() {
        List<Runnable> tasks = new ArrayList<>();
        long limit = 4 * LIMIT;
        LocalStore store = new LocalBackend(time, new ValueCopier(), limit, tasks::add)
                .open("many", Policies.of("ttl=1m", "maximum-size=100000"), Object.class, new Counts());

        long key = 0;
        for (int round = 0; round < 3; round++) {
            long keys = store.keys();
            for (; tasks.isEmpty(); key++) {
                store.keyState(key);
                assertThat(store.keys()).isEqualTo(++keys);
            }
            store.keyState(key++);
            assertThat(tasks).hasSize(1);
            tasks.remove(0).run();
            assertThat(store.keys()).isBetween(keys * 92 / 100, keys * 95 / 100);
        }

        LongStream.range(key, key + 10_000).forEach(store::keyState);
        assertThat(store.keyStates().values().stream()
                        .mapToLong(KeyState::bytes)
                        .sum())
                .as("writers who outrun the other thread")
                .isLessThanOrEqualTo(limit);
    }
}
