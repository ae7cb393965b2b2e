package io.stampede.adopt;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.stampede.Mode;
import io.stampede.actuate.advice.CodeAdvice;
import io.stampede.actuate.advice.Recommendation;
import io.stampede.fixture.Database;
import io.stampede.fixture.Gate;
import io.stampede.fixture.Node;
import io.stampede.testing.Slow;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.aspectj.lang.ProceedingJoinPoint;
import org.aspectj.lang.annotation.Around;
import org.aspectj.lang.annotation.Aspect;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.CacheConfig;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.CachePut;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

@Slow
class AdoptedWritesTest extends AdoptingTest {

    @CacheConfig(cacheNames = "a")
    static class Shop {
        private final Database database;

        Shop(Database database) {
            this.database = database;
        }

        @Cacheable
        public String find(long id) {
            return database.read(id);
        }

        @Cacheable
        public Flux<String> flux(long id) {
            return Flux.defer(() -> Flux.just(database.read(id)));
        }

        @Cacheable("other")
        public String other(long id) {
            return database.read(id);
        }

        @CachePut(key = "#id", unless = "#result == 'unwanted'")
        public String save(long id, Supplier<String> write) {
            return write.get();
        }

        @CachePut(key = "#id")
        public CompletableFuture<String> saveLater(long id, CompletableFuture<String> write) {
            return write;
        }

        @CachePut(key = "#id")
        @CacheEvict(key = "#id + 1", beforeInvocation = true)
        public Flux<String> saveAll(long id) {
            return Flux.just("x", "y");
        }

        @Cacheable(key = "#id")
        @CachePut(key = "-#id", condition = "#force and #result != null")
        public String findOrForce(long id, boolean force) {
            return database.read(id);
        }

        @Cacheable
        @CacheEvict(beforeInvocation = true)
        public String reload(long id) {
            return database.read(id);
        }

        @CacheEvict(key = "#id")
        public void failLate(long id) {
            throw new IllegalStateException();
        }

        @CacheEvict(key = "#id", beforeInvocation = true)
        public void failEarly(long id) {
            throw new IllegalStateException();
        }

        @CacheEvict(
                cacheNames = {"a", "other"},
                allEntries = true)
        public Mono<Void> clear() {
            return Mono.empty();
        }
    }

    @LocalAndLease
    void eachPutStoresItsResult(Mode mode) {
        Shop shop = adopting(mode, Shop.class).start().bean(Shop.class);
        for (int i = 0; i < 20; i++) {
            String value = "put " + i;
            shop.save(1, () -> value);
            assertThat(shop.find(1)).isEqualTo(value);
        }
        shop.save(1, () -> "unwanted");
        shop.saveLater(2, CompletableFuture.supplyAsync(() -> "later")).join();
        shop.save(4, () -> "evicted");
        shop.saveAll(3).blockLast();

        assertThat(shop.find(1)).isEqualTo("put 19");
        assertThat(shop.find(2)).isEqualTo("later");
        assertThat(shop.flux(3).collectList().block()).containsExactly("x", "y");
        assertThat(database.loads()).isZero();
        assertThat(shop.find(4)).isEqualTo("4:v1");
    }

    @LocalAndLease
    void theOlderOfTwoRacingPutsDoesNotStay(Mode mode) {
        List<Node> nodes = pair(adopting(mode, Shop.class));
        Shop shop = nodes.get(0).bean(Shop.class);
        Gate written = database.holdNext();
        Caller<String> older = call(() -> shop.save(1, () -> database.read(1L)));
        written.awaitArrival();
        database.write(1L);
        nodes.get(1).bean(Shop.class).save(1, () -> database.read(1L));
        written.open();

        assertThat(older.get()).isEqualTo("1:v1");
        assertThat(shop.find(1)).isEqualTo("1:v2");
    }

    @LocalAndLease
    void aPutBesideACacheableRunsTheMethodOnlyIfItApplies(Mode mode) {
        Shop shop = adopting(mode, Shop.class).start().bean(Shop.class);
        shop.findOrForce(1, true);
        database.write(1L);

        assertThat(shop.findOrForce(1, true)).isEqualTo("1:v2");
        assertThat(shop.findOrForce(1, false)).isEqualTo("1:v1");
        assertThat(shop.find(-1)).isEqualTo("1:v2");
        assertThat(database.loads()).isEqualTo(2);
    }

    @LocalAndLease
    void onlyAnEarlyEvictionPrecedesTheReadAndSurvivesAnException(Mode mode) {
        Shop shop = adopting(mode, Shop.class).start().bean(Shop.class);
        shop.find(1);
        database.write(1L);
        assertThatIllegalStateException().isThrownBy(() -> shop.failLate(1));
        assertThat(shop.find(1)).isEqualTo("1:v1");
        assertThatIllegalStateException().isThrownBy(() -> shop.failEarly(1));
        assertThat(shop.find(1)).isEqualTo("1:v2");

        database.write(1L);
        assertThat(shop.reload(1)).isEqualTo("1:v3");
        database.write(1L);
        assertThat(shop.find(1)).isEqualTo("1:v3");
    }

    @LocalAndLease
    void anEvictionReachesAdoptedAndOtherCachesAlike(Mode mode) {
        Shop shop = adopting(mode, Shop.class).start().bean(Shop.class);
        shop.find(1);
        shop.other(1);
        database.write(1L);
        shop.clear().block();

        assertThat(List.of(shop.find(1), shop.other(1))).containsOnly("1:v2");
    }

    static class Warming implements InitializingBean {
        private final Cache cache;

        Warming(ConcurrentMapCacheManager manager) {
            cache = manager.getCache("a");
        }

        @Override
        public void afterPropertiesSet() {
            cache.put(1L, "warm");
        }
    }

    @LocalAndLease
    void theApplicationsManagerShowsTheAdoptedCache(Mode mode) {
        Node node = adopting(mode, Warming.class, Shop.class).start();
        Shop shop = node.bean(Shop.class);
        Cache cache = node.bean(ConcurrentMapCacheManager.class).getCache("a");
        assertThat(shop.find(1)).isEqualTo("warm");
        assertThat(cache.putIfAbsent(1L, "ignored").get()).isEqualTo("warm");
        assertThat(cache.putIfAbsent(2L, "first")).isNull();
        assertThat(shop.find(2)).isEqualTo("first");

        cache.put("count", 7);
        assertThat(cache.get("count", () -> 8)).isEqualTo(7);
        assertThat(cache.get("sum", () -> 9)).isEqualTo(9);
        assertThat(cache.retrieve("sum", () -> CompletableFuture.completedFuture(10)))
                .isCompletedWithValue(9);

        assertThat(cache.evictIfPresent(1L)).isTrue();
        assertThat(shop.find(1)).isEqualTo("1:v1");
        node.bean(CacheManager.class).resetCaches();
        assertThat(cache.get(2L)).isNull();
    }

    static class Mistaken {
        @CacheEvict(cacheNames = "a", key = "'' + #id")
        public void asText(long id) {}

        @CacheEvict(cacheNames = "a", key = "#ids[0]")
        public void firstOf(List<?> ids) {}
    }

    @Test
    void anEvictionWhoseKeyNoReaderCouldUseRaisesAdvice() {
        Node node = adopting(Mode.LOCAL, Shop.class, Mistaken.class).start();
        Cache cache = node.bean(CacheManager.class).getCache("a");
        cache.evict(42);
        node.bean(Mistaken.class).firstOf(List.of(42L));
        assertThat(advice(node)).singleElement().asString().contains("Mistaken.asText", "[String]");

        cache.evict("42");
        node.bean(Mistaken.class).firstOf(List.of("42"));
        assertThat(advice(node)).hasSize(3).last().asString().contains("Mistaken.firstOf");
    }

    @CacheConfig(cacheNames = "a")
    static class SelfCalling {
        @Cacheable
        public String find(long id) {
            return "found";
        }

        @CacheEvict
        public void delete(long id) {}

        @CachePut(key = "#id")
        public String save(long id) {
            return "saved";
        }

        public void bypassing(long id) {
            save(id);
            delete(find(id).length());
        }

        @CacheEvict(allEntries = true)
        public void losingNothing(long id) {
            save(id);
            delete(id);
        }

        @CacheEvict
        public CompletableFuture<Void> withoutFuture(long id) {
            return null;
        }
    }

    @Test
    void aCallOnThisRaisesAdviceUnlessItsCallerMakesUpForIt() {
        assertThat(advice(adopting(Mode.LOCAL, SelfCalling.class).start()))
                .hasSize(3)
                .allMatch(message -> message.contains("bypassing"))
                .anyMatch(message -> message.contains("find(long)") && message.contains("it is not cached."))
                .anyMatch(message -> message.contains("save(long)") && message.contains("it puts nothing."))
                .anyMatch(message -> message.contains("delete(long)") && message.contains("it evicts nothing."));
    }

    @Test
    void aMethodThatReturnsNullForAFutureEvicts() {
        SelfCalling bean = adopting(Mode.LOCAL, SelfCalling.class).start().bean(SelfCalling.class);
        bean.save(1);

        assertThat(bean.withoutFuture(1)).isNull();
        assertThat(bean.find(1)).isEqualTo("found");
    }

    @Aspect
    static class Decorating {
        @Around("execution(String *..SelfCalling.*(..))")
        public Object decorate(ProceedingJoinPoint call) throws Throwable {
            return call.proceed() + "!";
        }
    }

    @Test
    void withAnExplicitOrderAPutStoresWhatAReaderWouldHave() {
        SelfCalling bean = adopting(Mode.LOCAL, SelfCalling.class, Decorating.class)
                .properties("stampede.order=0")
                .start()
                .bean(SelfCalling.class);
        bean.save(1);

        assertThat(List.of(bean.find(1), bean.find(2))).containsExactly("saved!", "found!");
    }

    private static List<String> advice(Node node) {
        return new CodeAdvice(node.engine("a"))
                .all()
                .map(Recommendation::message)
                .toList();
    }
}
