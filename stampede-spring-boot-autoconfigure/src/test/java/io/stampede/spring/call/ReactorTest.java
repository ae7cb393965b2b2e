package io.stampede.spring.call;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.stampede.Mode;
import io.stampede.StampedeEvict;
import io.stampede.StampedeSafe;
import io.stampede.core.store.Count;
import io.stampede.fixture.Database;
import io.stampede.fixture.EveryMode;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Gate;
import io.stampede.fixture.Node;
import io.stampede.fixture.Tenant;
import io.stampede.testing.RedisServer;
import io.stampede.testing.Slow;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.context.annotation.Bean;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.reactive.AbstractReactiveTransactionManager;
import org.springframework.transaction.reactive.GenericReactiveTransaction;
import org.springframework.transaction.reactive.TransactionSynchronizationManager;
import org.springframework.transaction.reactive.TransactionalOperator;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Schedulers;
import reactor.test.StepVerifier;
import reactor.util.context.Context;

@Slow
class ReactorTest extends FleetTest {

    @EveryMode
    void nothingHappensUntilSubscriptionAndEachSubscriptionIsACall(Mode mode) {
        Feed feed = app(mode, Feed.class).start().bean(Feed.class);

        Mono<String> one = feed.one(1);
        Mono<Void> change = feed.change(1);
        assertThat(database.loads()).isZero();

        assertThat(List.of(one.block(), one.block())).containsOnly("1:v1");
        change.block();
        assertThat(one.block()).isEqualTo("1:v2");
        assertThat(database.loads()).isEqualTo(2);
    }

    @Test
    void aValueThatWasFreshAtTheCallIsLookedUpByEachSubscriber() {
        Node node = app(Mode.LOCAL, Feed.class).start();
        Feed feed = node.bean(Feed.class);
        feed.one(1).block();

        Mono<String> subscribedTwice = feed.one(1);
        Mono<String> subscribedLate = feed.one(1);
        assertThat(node.count("feed", Count.HIT)).isZero();
        assertThat(List.of(subscribedTwice.block(), subscribedTwice.block())).containsOnly("1:v1");
        assertThat(node.count("feed", Count.HIT)).isEqualTo(2);
        feed.change(1).block();

        assertThat(subscribedLate.block()).isEqualTo("1:v2");
    }

    @EveryMode
    void emptyAndFullPublishersAreCached(Mode mode) {
        List<Node> nodes = pair(app(mode, Feed.class));

        for (Node node : nodes) {
            StepVerifier.create(node.bean(Feed.class).one(0)).verifyComplete();
            StepVerifier.create(node.bean(Feed.class).many(0)).verifyComplete();
            StepVerifier.create(node.bean(Feed.class).many(3))
                    .expectNext(0, 1, 2)
                    .verifyComplete();
        }
        assertThat(database.loads()).isEqualTo(3);
    }

    @EnableCaching
    static class Plain {
        @Bean
        CacheManager cacheManager() {
            return new ConcurrentMapCacheManager();
        }

        @Cacheable("plain")
        Flux<Integer> many(int count) {
            return Flux.range(0, count);
        }
    }

    @EveryMode
    void aFluxThatIsTooLongPassesThroughUncached(Mode mode) {
        Node node = app(mode, Feed.class, Plain.class).start();
        Feed feed = node.bean(Feed.class);

        for (int count : List.of(100_000, 100_001, 100_500)) {
            List<Integer> plain =
                    node.bean(Plain.class).many(count).collectList().block();
            assertThat(feed.many(count).collectList().block()).isEqualTo(plain);
            assertThat(feed.many(count).collectList().block()).isEqualTo(plain);
        }
        assertThat(database.loads()).isEqualTo(5);
    }

    @Test
    void eachSubscriberToAnEndlessFluxHasTheirOwnAndItEndsWithThem() {
        Feed feed = app(Feed.class).start().bean(Feed.class);
        AtomicInteger cancelled = new AtomicInteger();
        Sinks.Empty<Void> begin = Sinks.empty();
        Flux<Integer> endless =
                begin.asMono().thenMany(Flux.range(0, Integer.MAX_VALUE)).doOnCancel(cancelled::incrementAndGet);

        feed.from(() -> endless).subscribe().dispose();
        CompletableFuture<Integer> joiner =
                feed.from(() -> endless).elementAt(200_000).toFuture();
        begin.tryEmitEmpty();

        assertThat(joiner.join()).isEqualTo(200_000);
        await().until(() -> cancelled.get() == 2);
    }

    @EveryMode
    void theLoadSeesItsSubscribersContext(Mode mode) {
        Feed feed = app(mode, Feed.class).start().bean(Feed.class);

        assertThat(feed.greeting().contextWrite(Context.of("name", "ann")).block())
                .isEqualTo("ann");
    }

    @EveryMode
    void cancellingOneSubscriberHarmsNoOther(Mode mode) {
        Feed feed = app(mode, Feed.class).start().bean(Feed.class);
        Gate gate = database.holdNext();
        Disposable leader = feed.one(1).subscribe();
        gate.awaitArrival();
        CompletableFuture<String> other = feed.one(1).toFuture();

        leader.dispose();
        gate.open();

        assertThat(List.of(other.join(), feed.one(1).block())).containsOnly("1:v1");
        assertThat(database.loads()).isOne();
    }

    @EveryMode
    void anErrorReachesTheSubscriberAsItIs(Mode mode) {
        Feed feed = app(mode, Feed.class).start().bean(Feed.class);
        IOException failure = new IOException();
        database.failsWith(() -> failure);

        StepVerifier.create(feed.one(1)).verifyErrorMatches(failure::equals);
    }

    @Test
    void anEventLoopIsNotHeldUpEvenByAFrozenRedis() {
        RedisServer redis = closing(RedisServer.start());
        Feed feed = app(Mode.LEASE, Feed.class, Tenant.class)
                .onRedis(redis.properties())
                .start()
                .bean(Feed.class);
        redis.freeze();

        List<CompletableFuture<String>> subscribed = Mono.fromCallable(() -> List.of(
                        feed.one(1).toFuture(), Tenant.as("a", () -> feed.one(2).toFuture())))
                .subscribeOn(Schedulers.parallel())
                .block();

        assertThat(subscribed).noneMatch(CompletableFuture::isDone);
        redis.thaw();
        assertThat(subscribed).map(CompletableFuture::join).containsExactly("1:v1", "2:v1");
    }

    @EveryMode
    void aCallersTenantHoldsWhereverItsPublisherIsSubscribed(Mode mode) {
        Feed feed = app(mode, Feed.class, Tenant.class).start().bean(Feed.class);

        for (String tenant : List.of("a", "b", "a")) {
            assertThat(Tenant.as(tenant, feed::tenantAtAssembly).block()).isEqualTo(tenant);
            assertThat(Tenant.as(tenant, () -> feed.tenantAtSubscription().block()))
                    .isEqualTo(tenant);
        }
        assertThat(database.loads()).isEqualTo(2);
    }

    @EveryMode
    void aNestedPublisherReusesItsParentsPermit(Mode mode) {
        Feed feed = app(mode, Feed.class)
                .properties("stampede.defaults.upstream=db", "stampede.upstreams.db.concurrency=1")
                .start()
                .bean(Feed.class);

        assertThat(feed.nested(1).block(Duration.ofSeconds(10))).isEqualTo("1:v1");
    }

    @EveryMode
    void aLoadThatFansOutDoesNotMultiplyItsPermit(Mode mode) {
        Feed feed = app(mode, Feed.class)
                .properties("stampede.defaults.upstream=db", "stampede.upstreams.db.concurrency=2")
                .start()
                .bean(Feed.class);
        database.takes(Duration.ofMillis(20));

        assertThat(feed.fanOut(20).collectList().block()).hasSize(20);
        assertThat(database.peak()).isEqualTo(2);
    }

    @EveryMode
    void aHungPublisherThatNobodyWaitsForIsCancelled(Mode mode) {
        Feed feed = app(mode, Feed.class)
                .properties("stampede.defaults.upstream=db", "stampede.upstreams.db.concurrency=1")
                .properties("stampede.defaults.load-timeout=200ms")
                .start()
                .bean(Feed.class);
        Gate never = database.holdNext();
        Disposable impatient = feed.one(1).subscribe();
        never.awaitArrival();

        impatient.dispose();

        assertThat(feed.one(2).block(Duration.ofSeconds(10))).isEqualTo("2:v1");
    }

    @EveryMode
    void aDecoratorCarriesATenantToASubscriberWhoHasNone(Mode mode) {
        Feed feed = app(mode, Feed.class, Tenant.class, Tenant.Decorator.class)
                .start()
                .bean(Feed.class);

        assertThat(Tenant.as("a", feed::tenantAtAssembly).block()).isEqualTo("a");
    }

    @EveryMode
    void aReactiveTransactionLoadsForItselfAndEvictsAtItsCommit(Mode mode) {
        Node node = app(mode, Feed.class).start();
        Feed feed = node.bean(Feed.class);
        TransactionalOperator transaction = TransactionalOperator.create(new EmptyTransactionManager());
        feed.one(1).block();
        List<Object> seen = new CopyOnWriteArrayList<>();

        feed.change(1)
                .then(feed.one(1).doOnNext(seen::add))
                .then(feed.one(2))
                .publishOn(Schedulers.boundedElastic())
                .doOnNext(value -> seen.add(node.cache("feed").contains(1)))
                .as(transaction::transactional)
                .block();

        assertThat(seen).containsExactly("1:v2", true);
        assertThat(List.of(node.cache("feed").contains(1), node.cache("feed").contains(2)))
                .containsOnly(false);
    }

    /** Spring's own machinery for reactive transactions, with no resource behind it. */
    static class EmptyTransactionManager extends AbstractReactiveTransactionManager {
        private static final long serialVersionUID = 1L;

        @Override
        protected Object doGetTransaction(TransactionSynchronizationManager manager) {
            return manager;
        }

        @Override
        protected Mono<Void> doBegin(
                TransactionSynchronizationManager manager, Object transaction, TransactionDefinition definition) {
            return Mono.empty();
        }

        @Override
        protected Mono<Void> doCommit(TransactionSynchronizationManager manager, GenericReactiveTransaction status) {
            return Mono.empty();
        }

        @Override
        protected Mono<Void> doRollback(TransactionSynchronizationManager manager, GenericReactiveTransaction status) {
            return Mono.empty();
        }
    }

    static class Feed {
        @Autowired
        Database database;

        @Autowired
        ObjectProvider<Feed> self;

        @StampedeSafe(name = "feed", ttl = "1m")
        Mono<String> one(long id) {
            return Mono.fromCallable(() -> database.read(id))
                    .subscribeOn(Schedulers.boundedElastic())
                    .filter(row -> id != 0);
        }

        @StampedeEvict(name = "feed")
        Mono<Void> change(long id) {
            return Mono.fromRunnable(() -> database.write(id));
        }

        @StampedeSafe(ttl = "1m")
        Flux<Integer> many(int count) {
            return Mono.fromCallable(() -> database.read("many")).thenMany(Flux.range(0, count));
        }

        @StampedeSafe(ttl = "1m", key = "1")
        Flux<Integer> from(Supplier<Flux<Integer>> source) {
            return source.get();
        }

        @StampedeSafe(ttl = "1m")
        Mono<String> nested(long id) {
            return Mono.delay(Duration.ofMillis(1))
                    .flatMap(tick -> self.getObject().one(id));
        }

        @StampedeSafe(ttl = "1m")
        Flux<String> fanOut(int count) {
            return Flux.range(1, count).flatMap(id -> self.getObject().one(id));
        }

        @StampedeSafe(ttl = "1m")
        Mono<String> greeting() {
            return Mono.deferContextual(context -> Mono.just(context.get("name")));
        }

        @StampedeSafe(ttl = "1m")
        Mono<String> tenantAtAssembly() {
            return Mono.just(Tenant.name()).doOnNext(database::read);
        }

        @StampedeSafe(ttl = "1m")
        Mono<String> tenantAtSubscription() {
            return Mono.fromCallable(Tenant::name);
        }
    }
}
