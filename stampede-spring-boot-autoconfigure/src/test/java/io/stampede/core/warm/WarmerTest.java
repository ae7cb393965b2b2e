package io.stampede.core.warm;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.core.budget.Budget.Permit;
import io.stampede.core.budget.Budget.Priority;
import io.stampede.core.cache.CacheWrite;
import io.stampede.core.cache.Caches;
import io.stampede.core.cache.EngineContext;
import io.stampede.core.cache.NamedCache;
import io.stampede.core.cache.Telemetry;
import io.stampede.core.cache.TypedCache;
import io.stampede.core.cache.Upstream;
import io.stampede.core.concurrent.WaitStrategy;
import io.stampede.core.load.CacheRead;
import io.stampede.core.load.Flights;
import io.stampede.core.load.LoadContext;
import io.stampede.core.load.Loader;
import io.stampede.core.load.ReadRequest;
import io.stampede.core.load.ReadRequest.Purpose;
import io.stampede.core.policy.Limits;
import io.stampede.core.policy.Policies;
import io.stampede.core.store.Address;
import io.stampede.core.store.Backend;
import io.stampede.core.store.Count;
import io.stampede.fixture.Backends;
import io.stampede.fixture.ManualTime;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The schedule on fake time: a ttl of 60 s, a budget of 8, and loads of 400 ms. */
class WarmerTest {

    private final ManualTime time = new ManualTime();
    private final Deque<Runnable> tasks = new ArrayDeque<>();
    private final Warmer warmer = new Warmer(time, this::runInTurn);
    private final List<Long> loads = new ArrayList<>();
    private Caches caches;
    private NamedCache cache;
    private TypedCache typedCache;
    private WarmKeys keys;
    private RuntimeException failure;
    private boolean storable = true;
    private boolean automatic;
    private boolean hangs;
    private int running;
    private int peak;

    /** A refresh that ends starts the next. Running that one inside it would overflow the stack. */
    private void runInTurn(Runnable task) {
        tasks.add(task);
        if (tasks.size() == 1) {
            for (; !tasks.isEmpty(); tasks.remove()) {
                tasks.element().run();
            }
        }
    }

    private void open(String... settings) {
        Backend backend = Backends.local(time);
        Random random = new Random(1);
        EngineContext context = new EngineContext(
                time,
                random::nextDouble,
                Runnable::run,
                Telemetry.NONE,
                NoSuchElementException.class::isInstance,
                Flights.factory(() -> false, time));
        caches = new Caches(context, Map.of("db", automatic ? Limits.AUTOMATIC : new Limits(8, null, 10_000)));
        String[] all = Stream.concat(Stream.of("ttl=60s", "mode=local"), Stream.of(settings))
                .toArray(String[]::new);
        Upstream upstream = caches.upstreams().iterator().next();
        cache = caches.open("cache", Policies.of(all), backend, upstream);
        typedCache = cache.typedCache(String.class);
        keys = warmer.keysOf(typedCache);
        warmer.start();
    }

    /** Returns whether the read was served at once. */
    private boolean read(long key) {
        if (keys.noteRead(key, null)) {
            keys.keep(List.of(key), due -> request(key, Purpose.KEEP_WARM));
        }
        return typedCache.hit(key) != null
                || CacheRead.start(typedCache, request(key, Purpose.READ))
                        .thenRun(() -> keys.noteValue(key))
                        .isDone();
    }

    private ReadRequest request(long key, Purpose purpose) {
        return new ReadRequest(
                List.of(new Address(key, cache.ownGroup())),
                new SlowLoader(key),
                WaitStrategy.resumingOn(Runnable::run),
                null,
                null,
                purpose);
    }

    private void warm(int count) {
        LongStream.range(0, count).forEach(this::read);
        time.advance(ofMillis(50L * count + 500));
    }

    private int loadsIn(Duration span) {
        loads.clear();
        time.advance(span);
        return loads.size();
    }

    @Test
    void refreshesLateInEachTtlUntilNobodyHasReadForKeepWarm() {
        open("keep-warm=5m");
        warm(1);
        assertThat(loadsIn(ofSeconds(50))).isZero();
        assertThat(loadsIn(ofSeconds(8))).isOne();
        assertThat(loadsIn(ofMinutes(4))).isEqualTo(4);
        assertThat(typedCache.holdsFresh(0L)).isTrue();
        assertThat(loadsIn(ofMinutes(5))).isZero();
        assertThat(cache.counts().get(Count.MISS) + cache.counts().get(Count.HIT))
                .isOne();
    }

    @Test
    void aHitExtendsTheTime() {
        open("keep-warm=2m");
        warm(1);
        for (int i = 0; i < 5; i++) {
            time.advance(ofSeconds(100));
            assertThat(read(0)).isTrue();
        }
    }

    @Test
    void noReadWaitsWhenTheReloadsTakeMostOfTheTtl() {
        open("keep-warm=30m");
        warm(1000);
        Random random = new Random(2);
        int waited = 0;
        for (int i = 0; i < 90_000; i++) {
            time.advance(ofMillis(2));
            waited += read(random.nextInt(1000)) ? 0 : 1;
        }
        assertThat(waited).isZero();
        assertThat(peak).isEqualTo(8);
    }

    @Test
    void beginsInTheFirstHalfIfAllKeysExpireTogether() {
        open("keep-warm=30m");
        warm(1000);
        caches.writes()
                .apply(LongStream.range(0, 1000)
                        .mapToObj(key -> CacheWrite.put(typedCache, new Address(key, cache.ownGroup()), "put", null))
                        .toList());
        assertThat(loadsIn(ofSeconds(30))).isGreaterThan(400);
        time.advance(ofSeconds(31));
        assertThat(LongStream.range(0, 1000)).allMatch(typedCache::holdsFresh);
    }

    @Test
    void waitsForASparePermitAndThenTakesTheSoonestExpiryFirst() {
        open("keep-warm=30m");
        for (long key : new long[] {3, 1, 2}) {
            read(key);
            time.advance(ofSeconds(1));
        }
        List<Permit> taken = Stream.generate(() -> cache.upstream()
                        .budget()
                        .acquire(Priority.CALLER, 0)
                        .join()
                        .orElseThrow())
                .limit(8)
                .toList();
        assertThat(loadsIn(ofSeconds(55))).isZero();
        assertThat(cache.upstream().budget().queued()).isZero();
        taken.get(0).release();
        time.advance(ofSeconds(2));
        assertThat(loads).containsExactly(3L, 1L, 2L);
    }

    @Test
    void reloadsEachKeyOnceAfterAClear() {
        open("keep-warm=30m");
        warm(100);
        caches.writes().apply(List.of(CacheWrite.clear(cache, null)));
        assertThat(loadsIn(ofSeconds(20))).isEqualTo(100);
        assertThat(loads).doesNotHaveDuplicates();
        assertThat(peak).isEqualTo(8);
    }

    @Test
    void forgetsAKeyAfterAnAnswer() {
        open("keep-warm=30m");
        warm(1);
        failure = new NoSuchElementException();
        assertThat(loadsIn(ofMinutes(10))).isOne();
        read(0);
        assertThat(loadsIn(ofMinutes(10))).isZero();
    }

    @Test
    void forgetsAKeyWhoseResultIsNotStored() {
        open("keep-warm=30m");
        warm(1);
        storable = false;
        assertThat(loadsIn(ofMinutes(10))).isOne();
    }

    @Test
    void triesAFailingKeyOnceATtlInTheEndAndRecovers() {
        open("keep-warm=30m");
        warm(1);
        failure = new IllegalStateException("down");
        assertThat(loadsIn(ofMinutes(3))).isBetween(5, 9);
        assertThat(loadsIn(ofMinutes(5))).isBetween(4, 5);
        failure = null;
        time.advance(ofSeconds(62));
        assertThat(typedCache.holdsFresh(0L)).isTrue();
    }

    @Test
    void keepsNoMoreCallsThanMaximumSizeAndMakesRoomForNewKeys() {
        open("keep-warm=30m", "maximum-size=10");
        warm(50);
        assertThat(keys.size()).isEqualTo(10);
        time.advance(ofSeconds(70));
        read(99);
        time.advance(ofSeconds(1));
        read(99);
        assertThat(keys.refreshes(99L)).isTrue();
        assertThat(keys.size()).isLessThanOrEqualTo(10);
    }

    @Test
    void anAutomaticLimitGrowsOnRefreshesAlone() {
        automatic = true;
        open("keep-warm=30m");
        warmer.stop();
        for (long key = 0; key < 2000; key++) {
            read(key);
            time.advance(ofMillis(410));
        }
        int before = cache.upstream().budget().limit();
        warmer.start();
        time.advance(ofMinutes(2));
        assertThat(peak).isGreaterThan(before);
        assertThat(LongStream.range(0, 2000)).allMatch(typedCache::holdsFresh);
    }

    @Test
    void aFutureThatHangsDoesNotEndTheRefreshesOfItsKey() {
        automatic = true;
        open("keep-warm=30m", "load-timeout=10s");
        warm(1);
        hangs = true;
        caches.writes().apply(List.of(CacheWrite.evict(cache, null, 0L)));
        assertThat(loadsIn(ofSeconds(2))).isOne();
        hangs = false;
        time.advance(ofSeconds(20));
        read(0);

        time.advance(ofMinutes(5));

        assertThat(typedCache.holdsFresh(0L)).isTrue();
    }

    @Test
    void loadsNothingWhileStopped() {
        open("keep-warm=30m");
        warm(1);
        warmer.stop();
        assertThat(loadsIn(ofMinutes(2))).isZero();
        warmer.start();
        assertThat(loadsIn(ofSeconds(2))).isOne();
    }

    private final class SlowLoader implements Loader {

        private final long key;

        SlowLoader(long key) {
            this.key = key;
        }

        @Override
        public CompletableFuture<List<Object>> load(List<Integer> positions, LoadContext load) {
            loads.add(key);
            peak = Math.max(peak, ++running);
            CompletableFuture<List<Object>> value = new CompletableFuture<>();
            time.after((hangs ? ofMinutes(60) : ofMillis(400)).toNanos(), () -> {
                running--;
                if (failure == null) {
                    value.complete(List.of("value"));
                } else {
                    value.completeExceptionally(failure);
                }
            });
            return value;
        }

        @Override
        public boolean isShareable(int position, Object value) {
            return true;
        }

        @Override
        public boolean keeps(int position, Object value) {
            return storable;
        }

        @Override
        public boolean isAsynchronous() {
            return true;
        }

        @Override
        public Loader detached() {
            return this;
        }
    }
}
