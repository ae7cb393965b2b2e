package io.stampede.spring.call;

import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.stampede.Mode;
import io.stampede.StampedeBatch;
import io.stampede.StampedeSafe;
import io.stampede.core.store.Count;
import io.stampede.fixture.Database;
import io.stampede.fixture.EveryMode;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Node;
import io.stampede.fixture.Products;
import io.stampede.fixture.Tenant;
import io.stampede.testing.RedisServer;
import io.stampede.testing.Slowest;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.aspectj.lang.ProceedingJoinPoint;
import org.aspectj.lang.annotation.Around;
import org.aspectj.lang.annotation.Aspect;
import org.junit.jupiter.api.Test;
import org.springframework.core.task.TaskDecorator;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.mock.web.MockHttpServletRequest;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.web.context.request.RequestAttributes;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;

@Slowest
class KeepWarmTest extends FleetTest {

    private static final String WARM = "stampede.defaults.keep-warm=30m";

    static class Shop {

        private final Database database;

        Shop(Database database) {
            this.database = database;
        }

        @StampedeSafe(ttl = "1s", keepWarm = "30m")
        public String search(List<String> words) {
            return database.read(Tenant.name() + words);
        }

        @StampedeSafe(ttl = "1s", keepWarm = "30m", key = "'one'")
        public String page(MockHttpServletRequest request) {
            return database.read("page");
        }

        @StampedeSafe(ttl = "1s", keepWarm = "30m")
        public CompletableFuture<String> future() {
            return CompletableFuture.supplyAsync(() -> database.read("future"));
        }

        @StampedeSafe(ttl = "1s", keepWarm = "30m")
        public Mono<String> mono() {
            return Mono.deferContextual(context ->
                    Mono.just(database.read(context.getOrDefault("region", "none") + context.hasKey("request"))));
        }

        @StampedeBatch
        @StampedeSafe(ttl = "1s", keepWarm = "30m")
        public Map<Long, String> batch(List<Long> ids) {
            String row = database.read(ids.stream().sorted().toList());
            return ids.stream().collect(Collectors.toMap(id -> id, id -> row));
        }
    }

    @Aspect
    static class TenantFromArgument {

        @Around("execution(* *..Shop.search(..))")
        public Object around(ProceedingJoinPoint call) throws Throwable {
            return Tenant.as("of" + call.getArgs()[0], () -> {
                try {
                    return call.proceed();
                } catch (Throwable e) {
                    throw new IllegalStateException(e);
                }
            });
        }
    }

    static class CarriesRequest implements TaskDecorator {

        @Override
        public Runnable decorate(Runnable task) {
            RequestAttributes request = RequestContextHolder.getRequestAttributes();
            return () -> {
                RequestContextHolder.setRequestAttributes(request);
                task.run();
            };
        }
    }

    private long loadsOf(Object key) {
        return database.calls().stream().filter(call -> call.key().equals(key)).count();
    }

    private void assertLoadsStayAt(int loads) {
        await().during(ofMillis(700)).until(() -> database.loads() == loads);
    }

    @EveryMode
    void oneNodeDoesEachRefreshAndANodeThatOnlyHitTakesOver(Mode mode) {
        List<Node> nodes = pair(app(mode, Products.class).properties(WARM, "stampede.caches.products.ttl=1s"));
        database.takes(ofMillis(100));
        nodes.forEach(node -> node.bean(Products.class).find(1));
        await().until(() -> database.loads() >= 3 && database.running() == 0);
        assertThat(database.peak()).isOne();
        assertThat(database.calls().get(2).at() - database.calls().get(1).at())
                .isGreaterThan(ofMillis(400).toNanos());
        if (mode != Mode.LOCAL) {
            nodes.get(0).context().close();
            int loads = database.loads();
            await().until(() -> database.loads() > loads);
            assertThat(nodes.get(1).count("products", Count.MISS)).isZero();
        }
    }

    @EveryMode
    void anEvictionOnAnotherNodeLoadsTheKeyAgainAfterItsCommit(Mode mode) {
        PlatformTransactionManager manager =
                new DataSourceTransactionManager(new DriverManagerDataSource("jdbc:h2:mem:warm"));
        List<Node> nodes = app(mode, Products.class)
                .onRedis(sharedRedis().properties())
                .bean(PlatformTransactionManager.class, manager)
                .properties(WARM, "stampede.redis.timeout=3s")
                .start(2);
        nodes.get(0).bean(Products.class).find(1);
        new TransactionTemplate(manager).executeWithoutResult(status -> {
            nodes.get(1).bean(Products.class).update(1);
            assertLoadsStayAt(1);
        });
        await().until(() -> nodes.get(0).cache("products").contains(1L));
        assertThat(nodes.get(0).bean(Products.class).find(1)).isEqualTo("1:v2");
        assertThat(database.loads()).isEqualTo(2);
    }

    @Test
    void aKeyThatOnlyARefreshBlockLoadedIsKeptFromItsFirstHit() {
        Node node = app(Products.class).properties(WARM).start();
        Products products = node.bean(Products.class);
        node.stampede().refresh(() -> List.of(1L, 2L).forEach(products::find));
        products.find(2);
        node.cache("products").clear();
        assertLoadsStayAt(3);
        assertThat(loadsOf(2L)).isEqualTo(2);
    }

    @Test
    void keepsBatchesFuturesAndPublishersButNotACallWithARequest() {
        Shop shop = app(Mode.LEASE, Shop.class).start().bean(Shop.class);
        shop.page(new MockHttpServletRequest());
        shop.batch(List.of(1L, 2L, 3L, 2L));
        shop.future().join();
        shop.mono()
                .contextWrite(Context.of("region", "eu", "request", new MockHttpServletRequest()))
                .block();
        await().until(() -> loadsOf(List.of(1L, 2L, 3L)) >= 3 && loadsOf("future") >= 3 && loadsOf("eufalse") >= 2);
        assertThat(loadsOf("page")).isOne();
    }

    @Test
    void keepsNeitherTheCallersArgumentsNorTheirRequestAndRunsTheAspectsAgain() {
        Shop shop = app(Shop.class, Tenant.class, TenantFromArgument.class, CarriesRequest.class)
                .start()
                .bean(Shop.class);
        List<WeakReference<Object>> callers = searchInARequest(shop);
        await().until(() -> database.loads() >= 3);
        assertThat(database.calls()).map(Database.Call::key).containsOnly("of[tea][tea]");
        System.gc();
        assertThat(callers).map(WeakReference::get).containsOnlyNulls();
    }

    private static List<WeakReference<Object>> searchInARequest(Shop shop) {
        List<String> words = new ArrayList<>(List.of("tea"));
        MockHttpServletRequest request = new MockHttpServletRequest();
        RequestContextHolder.setRequestAttributes(new ServletRequestAttributes(request));
        try {
            shop.search(words);
            assertThat(RequestContextHolder.getRequestAttributes()).isNotNull();
        } finally {
            RequestContextHolder.resetRequestAttributes();
        }
        words.add("changed");
        return List.of(new WeakReference<>(words), new WeakReference<>(request));
    }

    @Test
    void aDecoratorCarriesEachTenantAndWithoutOneNothingIsLoaded() {
        Node lacking = app(Shop.class, Tenant.class).start();
        Tenant.run("a", () -> lacking.bean(Shop.class).search(List.of()));
        await().until(() -> lacking.engine("shop.search").backgroundDisabledReason() != null);
        assertThat(database.loads()).isOne();

        Shop shop =
                app(Shop.class, Tenant.class, Tenant.Decorator.class).start().bean(Shop.class);
        List.of("b", "c").forEach(tenant -> Tenant.run(tenant, () -> shop.search(List.of())));
        await().until(() -> loadsOf("b[]") >= 2 && loadsOf("c[]") >= 2);
        assertThat(loadsOf("a[]") + loadsOf("null[]")).isOne();
    }

    @Test
    void loadsThatHangDoNotEndTheRefreshes() {
        Node node = app(Products.class)
                .properties(WARM, "stampede.caches.products.ttl=1s", "stampede.defaults.load-timeout=200ms")
                .start();
        for (long id = 0; id < 8; id++) {
            node.bean(Products.class).find(id);
        }
        for (int hung = 0; hung < 8; hung++) {
            database.holdNext();
        }
        await().until(() -> database.running() == 8);
        int loads = database.loads();

        await().until(() -> database.loads() >= loads + 8);
    }

    @Test
    void goesOnWithoutRedisAndEndsWithTheApplication() {
        RedisServer redis = closing(RedisServer.start());
        Node node = app(Products.class)
                .onRedis(redis.properties())
                .properties(WARM, "stampede.caches.products.ttl=1s")
                .start();
        node.bean(Products.class).find(1);
        redis.kill();
        await().until(() -> database.loads() >= 3 && node.cache("products").contains(1L));
        node.context().close();
        assertLoadsStayAt(database.loads());
        assertThat(database.loads()).isLessThan(6);
    }
}
