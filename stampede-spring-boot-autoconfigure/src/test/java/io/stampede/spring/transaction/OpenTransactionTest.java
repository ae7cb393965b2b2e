package io.stampede.spring.transaction;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.stampede.core.cache.CacheWrite;
import io.stampede.core.cache.Caches;
import io.stampede.core.cache.EngineContext;
import io.stampede.core.cache.NamedCache;
import io.stampede.core.cache.Telemetry;
import io.stampede.core.cache.Transaction;
import io.stampede.core.concurrent.Futures;
import io.stampede.core.load.Flights;
import io.stampede.core.policy.Policy;
import io.stampede.core.policy.Setting;
import io.stampede.core.policy.SettingValue;
import io.stampede.core.store.Address;
import io.stampede.core.store.Backend;
import io.stampede.core.store.Change;
import io.stampede.core.store.Counts;
import io.stampede.core.store.Store;
import io.stampede.fixture.Backends;
import io.stampede.fixture.ManualTime;
import io.stampede.spring.transaction.OpenTransaction.End;
import java.lang.reflect.Type;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class OpenTransactionTest {

    private static final int LIMIT = 10_000;

    private final ManualTime time = new ManualTime();
    private final RecordingBackend backend = new RecordingBackend();
    private final Caches caches = new Caches(
            new EngineContext(
                    time,
                    () -> 0.5,
                    Runnable::run,
                    Telemetry.NONE,
                    thrown -> false,
                    Flights.factory(() -> false, time)),
            Map.of());
    private final NamedCache products = open("products");
    private final NamedCache prices = open("prices");
    private final AtomicInteger evicting = new AtomicInteger();
    private final OpenTransaction transaction =
            new OpenTransaction(caches.writes(), evicting, PersistenceContexts.NONE, time.now(), true, false, null);

    /** The changes that reached the backend and the answers that the loads got, in order. */
    private final List<Object> events = new CopyOnWriteArrayList<>();

    @Test
    void writesWaitForTheCommit() {
        CacheWrite put = put(2);

        assertThat(transaction.defer(List.of(evict(1), put, expire(3)))).isTrue();
        time.advance(Duration.ofHours(1));
        assertThat(events).isEmpty();

        transaction.end(End.COMMITTED);
        assertThat(events)
                .containsExactly(evict(1).change(), put.change(), expire(3).change());
    }

    @Test
    void itBypassesOnlyTheEntriesThatItHasWritten() {
        assertThat(transaction.bypassesAny()).isFalse();

        transaction.defer(List.of(evict(1), CacheWrite.clear(prices, null)));

        assertThat(transaction.bypassesAny()).isTrue();
        assertThat(transaction.bypasses("products", address(products, 1))).isTrue();
        assertThat(transaction.bypasses("products", address(products, 2))).isFalse();
        assertThat(transaction.bypasses("prices", address(prices, 2))).isTrue();
    }

    @Test
    void aTransactionThatReadsUncommittedDataBypassesEveryEntry() {
        OpenTransaction dirty =
                new OpenTransaction(caches.writes(), evicting, PersistenceContexts.NONE, time.now(), false, true, null);

        assertThat(dirty.bypasses("products", address(products, 1))).isTrue();
    }

    @ParameterizedTest
    @EnumSource
    void itCountsAsEvictingFromItsFirstWriteToItsEnd(End end) {
        transaction.defer(List.of());
        assertThat(evicting).hasValue(0);

        transaction.defer(List.of(evict(1)));
        transaction.defer(List.of(evict(2)));
        assertThat(evicting).hasValue(1);

        transaction.end(end);
        transaction.end(end);
        assertThat(evicting).hasValue(0);
    }

    @Test
    void aLaterWriteOfAKeyReplacesAnEarlierOne() {
        CacheWrite put = put(1);
        transaction.defer(List.of(evict(1), put(2), put, evict(2)));

        transaction.end(End.COMMITTED);

        assertThat(events).containsExactly(put.change(), evict(2).change());
    }

    @Test
    void anExpiryDoesNotWeakenAnEarlierEvictionOrPut() {
        transaction.defer(List.of(evict(1), put(2)));
        transaction.defer(List.of(expire(1), expire(2)));

        transaction.end(End.COMMITTED);

        assertThat(events).containsExactly(evict(1).change(), evict(2).change());
    }

    @Test
    void aCommitFinishesItsEvictionsBeforeItStoresItsLoadsAndThenWaitsForThose() {
        CompletableFuture<Void> stored = new CompletableFuture<>();
        backend.confirmation = new CompletableFuture<>();
        transaction.whenDecided(committed -> {
            events.add("load " + committed);
            return stored;
        });
        transaction.defer(List.of(evict(1)));
        Thread committer = new Thread(() -> transaction.end(End.COMMITTED));
        committer.setDaemon(true);

        committer.start();
        await().until(() -> committer.getState() == Thread.State.WAITING && !events.isEmpty());
        transaction.whenDecided(load("load during the eviction"));
        assertThat(events).containsExactly(evict(1).change(), "load during the eviction false");

        backend.confirmation.complete(null);
        await().until(() -> committer.getState() == Thread.State.WAITING && events.contains("load true"));

        stored.completeExceptionally(new IllegalStateException("The store failed"));
        await().until(() -> !committer.isAlive());
    }

    @Test
    void aStoreThatFailsDoesNotFailTheCommit() {
        transaction.whenDecided(committed -> CompletableFuture.failedFuture(new IllegalStateException()));
        transaction.whenDecided(load("next"));

        transaction.end(End.COMMITTED);

        assertThat(events).containsExactly("next true");
    }

    @Test
    void aRollbackAppliesNothingAndStoresNothing() {
        transaction.defer(List.of(evict(1), put(2)));
        transaction.whenDecided(load("load"));

        transaction.end(End.ROLLED_BACK);

        assertThat(events).containsExactly("load false");
    }

    @Test
    void anUnknownEndEvictsEveryKeyAndStoresNothing() {
        transaction.whenDecided(load("load"));
        transaction.defer(List.of(evict(1), put(2), expire(3)));

        transaction.end(End.UNKNOWN);

        assertThat(events).containsExactly(evict(1).change(), evict(2).change(), evict(3).change(), "load false");
    }

    @Test
    void aRollbackToASavepointDiscardsEarlierValuesAndKeepsEvictions() {
        transaction.defer(List.of(evict(1), put(2)));
        transaction.whenDecided(load("before"));

        transaction.rollBackToSavepoint();
        assertThat(events).containsExactly("before false");

        CacheWrite put = put(3);
        transaction.defer(List.of(put));
        transaction.whenDecided(load("after"));
        transaction.end(End.COMMITTED);
        assertThat(events)
                .containsExactly("before false", evict(1).change(), evict(2).change(), put.change(), "after true");
    }

    @Test
    void writesUpToTheLimitStayAsTheyAre() {
        List<CacheWrite> writes =
                IntStream.range(0, LIMIT).mapToObj(this::evict).toList();
        transaction.defer(writes);

        transaction.end(End.COMMITTED);

        assertThat(events).isEqualTo(writes.stream().map(CacheWrite::change).toList());
    }

    @Test
    void oneWritePastTheLimitWidensAllToTheirWholeCaches() {
        open("untouched");
        transaction.defer(IntStream.range(0, LIMIT).mapToObj(this::evict).toList());
        transaction.defer(List.of(CacheWrite.evict(prices, null, 1L)));

        assertThat(transaction.bypasses("products", address(products, -1))).isTrue();
        transaction.end(End.COMMITTED);

        assertThat(events)
                .containsExactlyInAnyOrder(
                        CacheWrite.clear(products, null).change(),
                        CacheWrite.clear(prices, null).change());
        assertThat(evicting).hasValue(0);
    }

    @Test
    void noTagIsLostHoweverManyKeysAndTagsThereAre() {
        List<CacheWrite> tags = CacheWrite.evictTags(
                null, IntStream.range(0, 2 * LIMIT).mapToObj(String::valueOf).toList());
        tags.forEach(tag -> transaction.defer(List.of(tag)));
        transaction.defer(IntStream.rangeClosed(0, LIMIT).mapToObj(this::evict).toList());

        transaction.end(End.COMMITTED);

        assertThat(events.subList(0, tags.size()))
                .isEqualTo(tags.stream().map(CacheWrite::change).toList());
        assertThat(events.subList(tags.size(), events.size()))
                .containsExactly(CacheWrite.clear(products, null).change());
    }

    @Test
    void aLoadPastTheLimitTakesThePlaceOfTheOldest() {
        transaction.whenDecided(load("oldest"));
        IntStream.range(0, LIMIT).forEach(i -> transaction.whenDecided(load("held")));
        assertThat(events).containsExactly("oldest false");

        transaction.end(End.COMMITTED);

        assertThat(Collections.frequency(events, "held true")).isEqualTo(LIMIT);
    }

    @ParameterizedTest
    @EnumSource
    void afterTheFirstEndWritesAreRefusedAndLoadsGetItsOutcomeAtOnce(End end) {
        transaction.end(end);
        transaction.end(end == End.COMMITTED ? End.ROLLED_BACK : End.COMMITTED);

        assertThat(transaction.defer(List.of(evict(1)))).isFalse();
        transaction.whenDecided(load("late"));

        assertThat(events).containsExactly("late " + (end == End.COMMITTED));
        assertThat(transaction.bypassesAny()).isFalse();
        assertThat(evicting).hasValue(0);
    }

    private NamedCache open(String name) {
        Policy policy =
                Policy.of(name, name, setting -> setting == Setting.TTL ? new SettingValue("ttl", "1m") : null, false);
        return caches.open(name, policy, backend, null);
    }

    private static Address address(NamedCache cache, long id) {
        return new Address(id, cache.ownGroup());
    }

    private CacheWrite evict(long id) {
        return CacheWrite.evict(products, null, id);
    }

    private CacheWrite expire(long id) {
        return CacheWrite.expire(products, null, id);
    }

    private CacheWrite put(long id) {
        return CacheWrite.put(products.typedCache(String.class), address(products, id), "new", transaction.began());
    }

    private Transaction.EndListener load(String name) {
        return committed -> {
            events.add(name + " " + committed);
            return Futures.DONE;
        };
    }

    private final class RecordingBackend implements Backend {

        private final Backend local = Backends.local(time);
        CompletableFuture<Void> confirmation = Futures.DONE;

        @Override
        public CompletableFuture<?> apply(List<Change> changes) {
            events.addAll(changes);
            return confirmation;
        }

        @Override
        public Store open(String cache, Policy policy, Type valueType, Counts counts) {
            return local.open(cache, policy, valueType, counts);
        }

        @Override
        public Status status() {
            return null;
        }
    }
}
