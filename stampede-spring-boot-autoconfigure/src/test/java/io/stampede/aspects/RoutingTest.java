package io.stampede.aspects;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.stampede.KeyScope;
import io.stampede.Mode;
import io.stampede.StampedeBatch;
import io.stampede.StampedeEvict;
import io.stampede.StampedeSafe;
import io.stampede.fixture.App;
import io.stampede.fixture.Database;
import io.stampede.fixture.EveryMode;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Gate;
import io.stampede.fixture.Node;
import io.stampede.fixture.Tenant;
import io.stampede.testing.Slow;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import javax.sql.DataSource;
import org.aspectj.lang.ProceedingJoinPoint;
import org.aspectj.lang.annotation.Around;
import org.aspectj.lang.annotation.Aspect;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.jdbc.autoconfigure.DataSourceTransactionManagerAutoConfiguration;
import org.springframework.boot.transaction.autoconfigure.TransactionAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.core.annotation.Order;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;
import org.springframework.transaction.annotation.Transactional;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Loads that start when the caller is no longer inside the aspect that picks the data source. */
@Slow
class RoutingTest extends FleetTest {

    private App routed(Mode mode, Class<?>... more) {
        return app(mode, Routing.class, Router.class, Orders.class)
                .with(more)
                .properties("stampede.defaults.ttl=10m", "stampede.defaults.stale-while-revalidate=1h")
                .autoConfigured(
                        DataSourceTransactionManagerAutoConfiguration.class, TransactionAutoConfiguration.class);
    }

    /** Makes the entry stale, lets one read start its refresh, and waits for the end of that. */
    private static void refresh(Node node, String cache, Supplier<?> read) {
        node.cache(cache).expire("a");
        assertThat(read.get()).asString().contains("a:v");
        await().until(() -> node.engine(cache).flights() == 0);
        assertThat(node.engine(cache).backgroundDisabledReason()).isNull();
    }

    @EveryMode
    void everyKindOfMethodLoadsAndRefreshesFromTheChosenDataSource(Mode mode) {
        Node node = routed(mode).start();
        Orders orders = node.bean(Orders.class);
        Map<String, Supplier<String>> reads = Map.of(
                "orders.plain", () -> orders.plain("eu/a"),
                "orders.future", () -> orders.future("eu/a").join(),
                "orders.mono", () -> orders.mono("eu/a").block(),
                "orders.flux", () -> orders.flux("eu/a").blockLast());

        reads.forEach((cache, read) -> assertThat(read.get()).as(cache).isEqualTo("EU a:v1"));
        database.write("a");
        reads.forEach((cache, read) -> {
            refresh(node, cache, read);
            assertThat(read.get()).as(cache).isEqualTo("EU a:v2");
        });
        assertThat(database.loads()).isEqualTo(8);
    }

    @Test
    void aBatchRefreshesOnlyItsStaleIds() {
        Node node = routed(Mode.LOCAL).start();
        Supplier<Map<String, String>> read = () -> node.bean(Orders.class).batch(List.of("a", "b"));
        assertThat(read.get()).isEqualTo(Map.of("a", "EU a:v1", "b", "EU b:v1"));
        database.write("a");

        refresh(node, "orders.batch", read);

        assertThat(read.get()).isEqualTo(Map.of("a", "EU a:v2", "b", "EU b:v1"));
        assertThat(database.loads()).isEqualTo(3);
    }

    @Test
    void aFutureThatWaitedForAPermitLoadsFromTheChosenDataSource() {
        Orders orders = routed(Mode.LOCAL)
                .properties("stampede.defaults.upstream=db", "stampede.upstreams.db.concurrency=1")
                .start()
                .bean(Orders.class);
        Gate gate = database.holdNext();
        Caller<String> holder = call(() -> orders.plain("eu/a"));
        gate.awaitArrival();

        CompletableFuture<String> queued = orders.future("eu/b");
        assertThat(queued).isNotDone();
        gate.open();

        assertThat(List.of(holder.get(), queued.join())).containsExactly("EU a:v1", "EU b:v1");
    }

    @EveryMode
    void whatAnAspectDoesToARefreshsResultIsNotStored(Mode mode) {
        Node node = routed(mode, Meddler.class).start();
        Supplier<List<String>> read = () -> node.bean(Orders.class).list("eu/a");
        assertThat(read.get()).containsExactly("EU a:v1", "added");
        database.write("a");

        refresh(node, "orders.list", read);
        assertThat(read.get()).containsExactly("EU a:v2", "added");

        database.failsWith(IllegalStateException::new);
        refresh(node, "orders.list", read);
        assertThat(database.loads()).isEqualTo(3);
        assertThat(read.get()).containsExactly("EU a:v2", "added");
    }

    @Test
    void aTenantThatAnAspectSetsScopesReadsRefreshesAndEvictions() {
        Node node = routed(Mode.LOCAL).bean(KeyScope.class, Tenant::name).start();
        Orders orders = node.bean(Orders.class);
        assertThat(List.of(orders.plain("eu/a"), orders.plain("us/a"))).containsExactly("EU a:v1", "US a:v1");

        orders.update("eu/a");
        assertThat(List.of(orders.plain("eu/a"), orders.plain("us/a"))).containsExactly("EU a:v2", "US a:v1");

        Tenant.run("us", () -> node.cache("orders.plain").expire("a"));
        orders.plain("us/a");
        await().until(() -> node.engine("orders.plain").flights() == 0);
        assertThat(orders.plain("us/a")).isEqualTo("US a:v2");
        assertThat(node.engine("orders.plain").backgroundDisabledReason()).isNull();
    }

    static class Routing {
        @Bean
        DataSource dataSource() {
            AbstractRoutingDataSource routing = new AbstractRoutingDataSource() {
                @Override
                protected Object determineCurrentLookupKey() {
                    return Tenant.name();
                }
            };
            routing.setTargetDataSources(Map.of("eu", h2("eu"), "us", h2("us")));
            routing.setDefaultTargetDataSource(h2("main"));
            return routing;
        }

        private static DataSource h2(String name) {
            return new DriverManagerDataSource("jdbc:h2:mem:" + name);
        }
    }

    /** Takes the region off the front of an id such as {@code eu/a}, so the method itself cannot tell it. */
    @Aspect
    @Order(2000)
    static class Router {
        @Around("within(io.stampede.aspects.RoutingTest.Orders)")
        Object route(ProceedingJoinPoint call) throws Throwable {
            Object argument = call.getArgs()[0];
            String region = argument instanceof String id ? id.substring(0, 2) : "eu";
            Object[] rest = {argument instanceof String id ? id.substring(3) : argument};
            return Tenant.as(region, () -> {
                try {
                    return call.proceed(rest);
                } catch (Throwable e) {
                    throw new IllegalStateException(e);
                }
            });
        }
    }

    /** Edits the result in place, and has a fallback that it uses after a second try. */
    @Aspect
    @Order(1)
    static class Meddler {
        @Around("execution(* io.stampede.aspects.RoutingTest.Orders.list(..))")
        @SuppressWarnings("unchecked")
        Object meddle(ProceedingJoinPoint call) throws Throwable {
            for (int tries = 0; tries < 2; tries++) {
                try {
                    List<String> result = (List<String>) call.proceed();
                    result.add("added");
                    return result;
                } catch (IllegalStateException failed) {
                    // tries again
                }
            }
            return List.of("fallback");
        }
    }

    static class Orders {
        @Autowired
        Database database;

        @Autowired
        DataSource dataSource;

        private String read(String id) {
            return new JdbcTemplate(dataSource).queryForObject("select database()", String.class) + " "
                    + database.read(id);
        }

        @Transactional
        @StampedeSafe
        public String plain(String id) {
            return read(id);
        }

        @StampedeSafe
        public List<String> list(String id) {
            return new ArrayList<>(List.of(read(id)));
        }

        @StampedeSafe
        @StampedeBatch
        public Map<String, String> batch(List<String> ids) {
            return ids.stream().collect(Collectors.toMap(id -> id, this::read));
        }

        @StampedeSafe
        public CompletableFuture<String> future(String id) {
            return CompletableFuture.completedFuture(read(id));
        }

        @StampedeSafe
        public Mono<String> mono(String id) {
            return Mono.just(read(id));
        }

        @StampedeSafe
        public Flux<String> flux(String id) {
            return Flux.just(read(id));
        }

        @StampedeEvict(name = "orders.plain")
        public void update(String id) {
            database.write(id);
        }
    }
}
