package io.stampede.spring.adopt;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import io.stampede.Mode;
import io.stampede.fixture.Gate;
import io.stampede.fixture.Node;
import io.stampede.fixture.Tenant;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.CachingConfigurer;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.cache.interceptor.CacheErrorHandler;
import org.springframework.cache.interceptor.LoggingCacheErrorHandler;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** What becomes of the callers who wait for a load that puts nothing. */
class AdoptedWaitersTest extends AdoptingTest {

    static class Synced {
        @Cacheable(cacheNames = "items", key = "#id", sync = true)
        public String value(Object id, Supplier<String> body) {
            return body.get();
        }

        @Cacheable(cacheNames = "items", key = "#id", sync = true)
        public CompletableFuture<String> future(Object id, Supplier<CompletableFuture<String>> body) {
            return body.get();
        }
    }

    static class Logging implements CachingConfigurer {
        @Override
        public CacheErrorHandler errorHandler() {
            return new LoggingCacheErrorHandler();
        }
    }

    @Test
    void aSubscriberWhoReadsSlowlyHoldsNoOtherCallerUp() {
        Items items = items(adopting(OwnCache.MAP).start());
        Supplier<Flux<Integer>> all = () -> items.flux(1, Flux.range(0, 1000));

        assertThat(Flux.zip(all.get(), all.get().skip(1)).count().block(Duration.ofSeconds(10)))
                .isEqualTo(999);
        assertThat(items.flux(1, Flux.empty()).count().block()).isEqualTo(1000);
    }

    @Test
    void aLongFluxThatIsReadAsItComesIsLoadedOnce() {
        Items items = items(adopting(OwnCache.MAP).start());
        Flux<Long> source = Flux.range(0, 1000)
                .map(Long::valueOf)
                .concatWith(Mono.delay(Duration.ofMillis(400)))
                .doOnSubscribe(subscription -> database.read(1));

        assertThat(Flux.range(0, 5)
                        .flatMap(i -> items.flux(1, source)
                                .publishOn(Schedulers.parallel())
                                .count())
                        .toIterable())
                .containsOnly(1001L);
        assertThat(database.loads()).isOne();
    }

    @Test
    void aCallWhosePutFailsDoesNotWaitForItself() {
        ConcurrentMapCacheManager withoutNulls = new ConcurrentMapCacheManager();
        withoutNulls.setAllowNullValues(false);
        Synced synced = adopting(app(Mode.LOCAL, Synced.class, Logging.class), beans -> withoutNulls)
                .start()
                .bean(Synced.class);

        assertThat(CompletableFuture.supplyAsync(() -> synced.value(1, () -> null), task -> new Thread(task).start()))
                .succeedsWithin(Duration.ofSeconds(10))
                .isNull();
    }

    @ParameterizedTest
    @EnumSource(names = {"MAP", "CAFFEINE"})
    void underSyncOneWaiterLoadsAfterAFailure(OwnCache kind) {
        Synced synced = adopting(kind).with(Synced.class).start().bean(Synced.class);
        database.takes(Duration.ofMillis(100));
        AtomicBoolean first = new AtomicBoolean(true);
        Supplier<String> failingOnce = () -> {
            String row = database.read(1);
            if (first.getAndSet(false)) {
                throw new IllegalStateException();
            }
            return row;
        };
        Gate gate = database.holdNext();
        Caller<String> leader = call(() -> synced.value(1, failingOnce));
        gate.awaitArrival();
        List<Caller<String>> waiting = callers(5, i -> synced.value(1, failingOnce));
        waiting.forEach(Caller::awaitWaiting);
        gate.open();

        assertThat(leader.failure()).isInstanceOf(IllegalStateException.class);
        assertThat(results(waiting)).containsOnly("1:v1");
        assertThat(database.loads()).isEqualTo(2);
    }

    @Test
    void underSyncOnCaffeineTheWaitersOfAFutureShareItsFailure() {
        Synced synced = adopting(OwnCache.CAFFEINE).with(Synced.class).start().bean(Synced.class);
        CompletableFuture<String> load = new CompletableFuture<>();
        CompletableFuture<String> leader = synced.future(1, () -> load);
        CompletableFuture<String> waiter = synced.future(1, () -> CompletableFuture.completedFuture("own"));
        IllegalStateException failure = new IllegalStateException();

        load.completeExceptionally(failure);

        assertThat(Stream.of(leader, waiter).map(each -> catchThrowable(each::join)))
                .allSatisfy(thrown -> assertThat(thrown).cause().isSameAs(failure));
    }

    @Test
    void whatAWaiterLoadsAwayFromItsThreadIsNotPut() {
        Node node = adopting(OwnCache.CAFFEINE).with(Synced.class).start();
        Synced synced = node.bean(Synced.class);
        Mono<String> ofTenant = Mono.fromCallable(() -> "for " + Tenant.name());
        CompletableFuture<String> failing = new CompletableFuture<>();
        CompletableFuture<String> evicted = new CompletableFuture<>();

        Tenant.run("acme", () -> {
            items(node).mono(1, Mono.fromFuture(failing)).onErrorComplete().subscribe();
            synced.future(2, () -> evicted);
            List<CompletableFuture<String>> waiting =
                    List.of(items(node).mono(1, ofTenant).toFuture(), synced.future(2, ofTenant::toFuture));
            own(node).evict(2);
            failing.completeExceptionally(new IllegalStateException());
            evicted.complete("old");
            waiting.forEach(CompletableFuture::join);

            assertThat(items(node).mono(1, ofTenant).block()).isEqualTo("for acme");
            assertThat(synced.future(2, ofTenant::toFuture).join()).isEqualTo("for acme");
        });
    }

    @ParameterizedTest
    @EnumSource(OwnCache.class)
    void oneCallerTakesOverFromAFutureThatItsCallerHasGivenUp(OwnCache kind) {
        Node node = adopting(kind).start();
        CompletableFuture<String> reply = new CompletableFuture<>();
        CompletableFuture<String> hung = items(node).future(1, reply);
        await().until(() -> reply.getNumberOfDependents() > 0);

        hung.cancel(true);

        assertThat(CompletableFuture.supplyAsync(
                                () -> items(node).future(1, CompletableFuture.completedFuture("second")),
                                task -> new Thread(task).start())
                        .thenCompose(second -> second))
                .succeedsWithin(Duration.ofSeconds(10))
                .isEqualTo("second");
        reply.complete("late");
    }
}
