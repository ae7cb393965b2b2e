package io.stampede.spring.adopt;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.github.benmanes.caffeine.cache.Caffeine;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.cache.CaffeineCacheMetrics;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.stampede.Mode;
import io.stampede.fixture.App;
import io.stampede.fixture.Database;
import io.stampede.fixture.Gate;
import io.stampede.fixture.Node;
import io.stampede.fixture.Tenant;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.aop.Advisor;
import org.springframework.aop.support.NameMatchMethodPointcutAdvisor;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.CachingConfigurer;
import org.springframework.cache.caffeine.CaffeineCache;
import org.springframework.cache.caffeine.CaffeineCacheManager;
import org.springframework.cache.concurrent.ConcurrentMapCache;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.cache.interceptor.CacheErrorHandler;
import org.springframework.cache.interceptor.CacheResolver;
import org.springframework.cache.interceptor.SimpleCacheErrorHandler;
import org.springframework.cache.support.AbstractValueAdaptingCache;
import org.springframework.cache.support.SimpleCacheManager;
import org.springframework.cache.transaction.TransactionAwareCacheManagerProxy;
import org.springframework.context.annotation.Bean;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** What an application's cache in the process means stays so when it is adopted. */
class AdoptedInProcessTest extends AdoptingTest {

    private App adoptingTransactionAware() {
        return adopting(
                app(Mode.LOCAL), beans -> new TransactionAwareCacheManagerProxy(new ConcurrentMapCacheManager()));
    }

    private App adoptingOnly(Cache cache) {
        SimpleCacheManager manager = new SimpleCacheManager();
        manager.setCaches(List.of(cache));
        return adopting(app(Mode.LOCAL), beans -> manager);
    }

    /** A manager of the application's own class, which has caches for each tenant. */
    static final class TenantManager implements CacheManager {
        private final Map<String, Cache> caches = new ConcurrentHashMap<>();

        @Override
        public Cache getCache(String name) {
            return caches.computeIfAbsent(Tenant.name() + name, unused -> new ConcurrentMapCache(name));
        }

        @Override
        public Collection<String> getCacheNames() {
            return List.of();
        }
    }

    private static App advised(App app, String method, MethodInterceptor advice) {
        NameMatchMethodPointcutAdvisor advisor = new NameMatchMethodPointcutAdvisor(advice);
        advisor.setMappedName(method);
        advisor.setClassFilter(Items.class::equals);
        return app.prepared(context -> context.registerBean("unordered", Advisor.class, () -> advisor));
    }

    private static Object proceed(MethodInvocation call) {
        try {
            return call.proceed();
        } catch (Throwable thrown) {
            throw new IllegalStateException(thrown);
        }
    }

    /** Registered after Spring's advisor, so it runs inside that one. It writes the row only after the method. */
    static class CommitsLate {
        @Bean
        static Advisor committing(Database database, Gate beforeCommit) {
            NameMatchMethodPointcutAdvisor advisor = new NameMatchMethodPointcutAdvisor((MethodInterceptor) call -> {
                Object result = call.proceed();
                beforeCommit.pass();
                database.write(call.getArguments()[0]);
                return result;
            });
            advisor.setMappedName("update");
            advisor.setClassFilter(Items.class::equals);
            return advisor;
        }
    }

    @Test
    void anEvictionFollowsAnUnorderedAspectThatCommits() {
        Gate beforeCommit = new Gate();
        Items items = items(adopting(OwnCache.MAP)
                .with(CommitsLate.class)
                .bean(Gate.class, beforeCommit)
                .start());
        Caller<Boolean> writer = call(() -> {
            items.update(1);
            return true;
        });
        beforeCommit.awaitArrival();
        assertThat(items.find(1)).isEqualTo("1:v2");

        beforeCommit.open();
        writer.get();

        assertThat(items.find(1)).isEqualTo("1:v3");
    }

    @Test
    void anAspectThatChangesTheReadersTenantHidesNoEviction() {
        App app = advised(adopting(OwnCache.MAP), "find", call -> Tenant.as("main", () -> proceed(call)));
        Items items = items(app.with(Tenant.class).start());
        Tenant.run("x", () -> items.find(1));

        Tenant.run("x", () -> items.update(1));

        assertThat(Tenant.as("x", () -> items.find(1))).isEqualTo("1:v2");
    }

    static class Resolved {
        @Cacheable(cacheResolver = "byRegion", key = "#id")
        public String find(String region, long id, Database database) {
            return region + database.read(id);
        }
    }

    @Test
    void callsThatResolveToDifferentCachesNeverWaitForEachOther() {
        Map<Object, Cache> regions = Map.of("x", new ConcurrentMapCache("same"), "y", new ConcurrentMapCache("same"));
        CacheResolver byRegion = call -> List.of(regions.get(call.getArgs()[0]));
        Node node = adopting(app(Mode.LOCAL, Resolved.class), beans -> new TenantManager())
                .prepared(context -> context.registerBean("byRegion", CacheResolver.class, () -> byRegion))
                .start();
        Gate gate = database.holdAll();

        var managed = callers(
                6, i -> Tenant.as("t" + i % 2, () -> items(node).load(1, () -> Tenant.name() + database.read(1))));
        var resolved = callers(6, i -> node.bean(Resolved.class).find(i % 2 == 0 ? "x" : "y", 1, database));
        await().until(() -> database.running() == 4
                && Stream.concat(managed.stream(), resolved.stream())
                                .filter(Caller::isWaiting)
                                .count()
                        == 8);
        gate.open();

        assertThat(results(managed)).containsExactly("t01:v1", "t11:v1", "t01:v1", "t11:v1", "t01:v1", "t11:v1");
        assertThat(results(resolved)).containsExactly("x1:v1", "y1:v1", "x1:v1", "y1:v1", "x1:v1", "y1:v1");
        assertThat(database.loads()).isEqualTo(4);
    }

    @Test
    void aFluxEvictsByItsResultAndMayBeLong() {
        Items items = items(adopting(OwnCache.MAP).start());
        items.put("x", "put");

        items.evictFirstOfSeveral("x").blockLast();
        assertThat(items.find("x")).isEqualTo("put");
        items.evictFirstOfSeveral("x", "y").blockLast();
        assertThat(items.find("x")).isEqualTo("x:v1");

        assertThat(items.flux(1, Flux.range(0, 100_001)).count().block()).isEqualTo(100_001);
        assertThat(items.flux(1, Flux.empty()).count().block()).isEqualTo(100_001);
    }

    @Test
    void theCacheItselfAnswersAsItDid() {
        Node node = adopting(OwnCache.MAP).start();
        Cache cache = own(node);

        inTransaction(node, () -> {
            cache.put("put", "value");
            items(node).find("loaded");
            assertThat(cache.get("put", String.class)).isEqualTo("value");
            assertThat(cache.get("loaded", String.class)).isEqualTo("loaded:v1");
        });
        items(node).load("count", AtomicInteger::new).incrementAndGet();

        assertThat(items(node).<AtomicInteger>load("count", AtomicInteger::new)).hasValue(1);
        assertThat(((ConcurrentMapCache) cache).getNativeCache()).containsOnlyKeys("put", "loaded", "count");
        assertThat(cache.retrieve("missing")).isNull();
        assertThat(List.of(cache.invalidate(), cache.invalidate())).containsExactly(true, false);
    }

    static class NamedManager extends ConcurrentMapCacheManager {
        private final List<String> regions = List.of("north");

        public final List<String> regions() {
            return regions;
        }
    }

    @Test
    void aFinalMethodOfTheManagerSeesItsFields() {
        Node node = adopting(app(Mode.LOCAL), beans -> new NamedManager()).start();

        assertThat(((NamedManager) node.bean(CacheManager.class)).regions()).containsExactly("north");
    }

    @Test
    void aMethodSeesItsOwnPutOfTheKeyThatItLoads() {
        Node node = adopting(OwnCache.CAFFEINE).start();

        assertThat(items(node)
                        .<String>load(
                                1, () -> items(node).put(1, "put") + own(node).get(1, String.class)))
                .isEqualTo("putput");
    }

    @Test
    void putIfAbsentStaysAtomicUnderATtl() {
        Cache cache = own(
                adopting(OwnCache.MAP).properties("stampede.defaults.ttl=1h").start());

        var winners = callers(
                4,
                caller -> IntStream.range(0, 2_000)
                        .filter(key -> cache.putIfAbsent(key, caller) == null)
                        .count());

        assertThat(results(winners).stream().mapToLong(Long::longValue).sum()).isEqualTo(2_000);
    }

    @Test
    void anExpiredValueIsNotServedOnTheRecordOfItsSuccessor() {
        Gate hasRead = new Gate();
        Gate putting = new Gate();
        AtomicBoolean holdsRead = new AtomicBoolean();
        Node node = adoptingOnly(new ConcurrentMapCache("items") {
                    @Override
                    protected Object lookup(Object key) {
                        Object value = super.lookup(key);
                        if (holdsRead.getAndSet(false)) {
                            hasRead.pass();
                        }
                        return value;
                    }

                    @Override
                    public void put(Object key, Object value) {
                        if (value.equals("put")) {
                            putting.pass();
                        }
                        super.put(key, value);
                    }
                })
                .properties("stampede.defaults.ttl=200ms")
                .start();
        List.of(1, 2).forEach(id -> items(node).load(id, () -> "expired"));
        Database.pause(Duration.ofMillis(250));

        holdsRead.set(true);
        Caller<String> slowReader = call(() -> items(node).find(1));
        hasRead.awaitArrival();
        items(node).find(1);
        hasRead.open();
        assertThat(slowReader.get()).isEqualTo("1:v1");

        Caller<String> slowWriter = call(() -> items(node).put(2, "put"));
        putting.awaitArrival();
        assertThat(items(node).find(2)).isEqualTo("2:v1");
        putting.open();
        slowWriter.get();
    }

    @Test
    void aLoadsPutDoesNotUndoAPutIfAbsent() {
        Gate loadPuts = new Gate();
        ConcurrentMapCache cache = new ConcurrentMapCache("items") {
            @Override
            public void put(Object key, Object value) {
                if (value.equals("1:v1")) {
                    loadPuts.pass();
                }
                super.put(key, value);
            }
        };
        Node node = adoptingOnly(cache).start();
        Caller<String> loader = call(() -> items(node).find(1));
        loadPuts.awaitArrival();
        Caller<Object> writer = call(() -> own(node).putIfAbsent(1, "put"));
        await().until(() -> cache.get(1) != null);
        Database.pause(Duration.ofMillis(50));

        loadPuts.open();
        loader.get();

        assertThat(writer.get()).isNull();
        assertThat(items(node).find(1)).isEqualTo("put");
    }

    @Test
    void aTransactionAwareCacheWritesAtTheCommitButForSync() {
        Node node = adoptingTransactionAware().start();

        inTransaction(node, () -> {
            items(node).find(1);
            items(node).put(2, "put");
            own(node).get(3, () -> "synced");
            assertThat((Map<?, ?>) own(node).getNativeCache()).hasSize(1);
        });

        assertThat((Map<?, ?>) own(node).getNativeCache()).hasSize(3);
    }

    @Test
    void aManagerThatDecoratesItsCacheAnewForEachCallHasItAdoptedOnce() {
        Node node = adoptingTransactionAware().start();

        assertThat(own(node)).isSameAs(own(node));
    }

    @Test
    void theStandardMetersStay() {
        MeterRegistry meters = new SimpleMeterRegistry();
        Node node = adopting(app(Mode.LOCAL), beans -> {
                    CaffeineCacheManager manager = new CaffeineCacheManager("items");
                    manager.setCaffeine(Caffeine.newBuilder().recordStats());
                    return manager;
                })
                .start();
        // Spring Boot binds them in this way.
        CaffeineCacheMetrics.monitor(meters, ((CaffeineCache) own(node)).getNativeCache(), "items");

        Stream.of(1, 1, 1).forEach(items(node)::find);

        assertThat(Stream.of("hit", "miss")
                        .map(result -> meters.get("cache.gets")
                                .tag("result", result)
                                .functionCounter()
                                .count()))
                .containsExactly(2.0, 1.0);
    }

    @Test
    void aContextThatLacksTheCachedBeanStarts() {
        Node node = app(Mode.LOCAL, Caching.class, ConcurrentMapCacheManager.class)
                .properties("stampede.caches.items.adopt=true")
                .start();

        assertThat(own(node).get(1, () -> "loaded")).isEqualTo("loaded");
    }

    @ParameterizedTest
    @ValueSource(strings = {"scoped=true", "fleet-evictions=true", "serializer=json"})
    void aPropertyThatCanMeanNothingStopsStartUp(String property) {
        App app = adopting(OwnCache.MAP).properties("stampede.caches.items." + property);

        assertThatThrownBy(app::start)
                .hasStackTraceContaining("stampede.caches.items." + property.substring(0, property.indexOf('=')))
                .hasStackTraceContaining("Remove the property");
    }

    static class Handling extends SimpleCacheErrorHandler {

        final List<Cache> caches = new CopyOnWriteArrayList<>();

        @Override
        public void handleCacheGetError(RuntimeException e, Cache cache, Object key) {
            caches.add(cache);
        }

        @Override
        public void handleCachePutError(RuntimeException e, Cache cache, Object key, Object value) {
            caches.add(cache);
        }

        @Override
        public void handleCacheEvictError(RuntimeException e, Cache cache, Object key) {
            caches.add(cache);
        }

        CachingConfigurer configurer() {
            return new CachingConfigurer() {
                @Override
                public CacheErrorHandler errorHandler() {
                    return Handling.this;
                }
            };
        }
    }

    @Test
    void anErrorHandlerGetsTheApplicationsOwnCache() {
        Cache broken = new ConcurrentMapCache("items") {
            @Override
            protected Object lookup(Object key) {
                throw new IllegalStateException();
            }

            @Override
            public void put(Object key, Object value) {
                throw new IllegalStateException();
            }

            @Override
            public void evict(Object key) {
                throw new IllegalStateException();
            }
        };
        Handling handler = new Handling();
        Items items = items(adoptingOnly(broken)
                .bean(CachingConfigurer.class, handler.configurer())
                .start());

        assertThat(items.find(1)).isEqualTo("1:v1");
        assertThat(items.mono(1, Mono.just("later")).block()).isEqualTo("later");
        assertThat(items.evictLater(1).block()).isEqualTo("evicted");

        assertThat(handler.caches)
                .hasSize(5)
                .allSatisfy(cache -> assertThat(cache).isSameAs(broken));
    }

    /** One {@code Cache} object that chooses its map by the tenant. */
    static class TenantCache extends AbstractValueAdaptingCache {

        final Map<String, ConcurrentMapCache> tenants = new ConcurrentHashMap<>();

        TenantCache() {
            super(true);
        }

        private ConcurrentMapCache current() {
            return tenants.computeIfAbsent(String.valueOf(Tenant.name()), ConcurrentMapCache::new);
        }

        @Override
        public String getName() {
            return "items";
        }

        @Override
        public ConcurrentMap<Object, Object> getNativeCache() {
            return current().getNativeCache();
        }

        @Override
        protected Object lookup(Object key) {
            return getNativeCache().get(key);
        }

        @Override
        public <T> T get(Object key, Callable<T> loader) {
            return current().get(key, loader);
        }

        @Override
        public CompletableFuture<?> retrieve(Object key) {
            return current().retrieve(key);
        }

        @Override
        public void put(Object key, Object value) {
            current().put(key, value);
        }

        @Override
        public void evict(Object key) {
            current().evict(key);
        }

        @Override
        public void clear() {
            current().clear();
        }
    }

    @Test
    void aCommitUnderAnotherTenantLeavesThatTenantsEntriesAlone() {
        Node node = adoptingOnly(new TenantCache()).start();
        Tenant.run("y", () -> items(node).put(2, "y's"));

        Tenant.run(
                "y",
                () -> inTransaction(
                        node,
                        () -> Tenant.run("x", () -> {
                            own(node).clear();
                            items(node).put(1, "x's");
                            items(node).update(2);
                        })));

        assertThat(Tenant.as("y", () -> own(node).getNativeCache())).isEqualTo(Map.of(2, "y's"));
        assertThat(Tenant.as("x", () -> own(node).getNativeCache())).isEqualTo(Map.of(1, "x's"));
    }

    @Test
    void aMonoThatHasWaitedPutsNothingUnderAnotherTenant() {
        Node node = adoptingOnly(new TenantCache()).start();
        CompletableFuture<String> first = new CompletableFuture<>();
        Tenant.run(
                "x",
                () -> items(node)
                        .mono(1, Mono.fromFuture(first))
                        .onErrorComplete()
                        .subscribe());
        CompletableFuture<String> waiting =
                Tenant.as("x", () -> items(node).mono(1, Mono.just("x's")).toFuture());

        first.completeExceptionally(new IllegalStateException());

        assertThat(waiting.join()).isEqualTo("x's");
        assertThat(own(node).get(1)).isNull();
    }
}
