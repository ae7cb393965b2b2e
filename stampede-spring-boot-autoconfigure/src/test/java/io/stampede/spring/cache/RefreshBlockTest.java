package io.stampede.spring.cache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.stampede.Mode;
import io.stampede.StampedeBatch;
import io.stampede.StampedeSafe;
import io.stampede.fixture.Database;
import io.stampede.fixture.EveryMode;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Gate;
import io.stampede.fixture.Node;
import io.stampede.fixture.Products;
import io.stampede.fixture.Tenant;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

class RefreshBlockTest extends FleetTest {

    private static final Duration HOUR = Duration.ofHours(1);

    static class Pages {

        private final Database database;
        private final Products products;

        Pages(Database database, Products products) {
            this.database = database;
            this.products = products;
        }

        @StampedeSafe(ttl = "10m")
        public String page(long id) {
            return database.read("page") + " " + products.find(id);
        }

        @StampedeSafe(ttl = "10m")
        public CompletableFuture<String> future() {
            return CompletableFuture.supplyAsync(() -> database.read("page"));
        }

        @StampedeSafe(ttl = "10m")
        public Mono<String> mono() {
            return Mono.fromSupplier(() -> database.read("page"));
        }

        @StampedeBatch
        @StampedeSafe(ttl = "10m")
        public Map<String, String> batch(List<String> ids) {
            return ids.stream().collect(Collectors.toMap(id -> id, database::read));
        }
    }

    private static Caller<String> refresh(Node node, long id) {
        return call(() -> {
            String[] value = new String[1];
            node.stampede().refresh(() -> value[0] = node.bean(Products.class).find(id));
            return value[0];
        });
    }

    @EveryMode
    void othersGetTheOldValueDuringTheLoadAndTheNewOneAfterIt(Mode mode) {
        List<Node> nodes = pair(app(mode, Products.class).properties("stampede.defaults.stale-if-error=1h"));
        nodes.forEach(node -> node.bean(Products.class).find(1));
        database.write(1L);
        Gate gate = database.holdNext();
        Caller<String> job = refresh(nodes.get(0), 1);
        gate.awaitArrival();
        assertThat(nodes).map(node -> node.bean(Products.class).find(1)).containsOnly("1:v1");
        gate.open();
        assertThat(job.get()).isEqualTo("1:v2");
        assertThat(nodes).map(node -> node.bean(Products.class).find(1)).containsOnly("1:v2");
        assertThat(database.loads()).isEqualTo(2);

        database.failsWith(() -> new IllegalStateException("down"));
        assertThatThrownBy(() -> nodes.get(1)
                        .stampede()
                        .refresh(() -> nodes.get(1).bean(Products.class).find(1)))
                .hasMessage("down");
        assertThat(nodes).map(node -> node.bean(Products.class).find(1)).containsOnly("1:v2");
        assertThat(database.loads()).isEqualTo(3);
    }

    @Test
    void appliesToEveryKindOfDirectCallAndToNoNestedOne() {
        Node node = app(Products.class, Pages.class).start();
        Pages pages = node.bean(Pages.class);
        Runnable all = () -> {
            pages.page(1);
            pages.future().join();
            pages.mono().subscribeOn(Schedulers.boundedElastic()).block();
            pages.batch(List.of("page"));
            node.cache("products").get(2L, () -> database.read("page"));
        };
        all.run();
        database.write("page");
        database.write(1L);
        node.stampede().refresh(all);
        all.run();
        assertThat(database.loads()).isEqualTo(11);
        assertThat(pages.page(1)).isEqualTo("page:v2 1:v1");
        assertThat(List.of(
                        pages.future().join(),
                        pages.mono().block(),
                        node.bean(Products.class).find(2)))
                .containsOnly("page:v2");
    }

    @Test
    void waitsForItsBudgetAndNeverTakesTheValueOfAnEarlierLoad() {
        Node node = app(Products.class)
                .properties("stampede.defaults.upstream=db", "stampede.upstreams.db.concurrency=1")
                .start();
        Gate gate = database.holdNext();
        Caller<String> reader = call(() -> node.bean(Products.class).find(1));
        gate.awaitArrival();
        database.write(1L);
        List<Caller<String>> jobs =
                List.of(refresh(node, 1).awaitWaiting(), refresh(node, 2).awaitWaiting());
        gate.open();
        assertThat(reader.get()).isEqualTo("1:v1");
        assertThat(results(jobs)).containsExactly("1:v2", "2:v1");
        assertThat(database.peak()).isOne();
    }

    private static String refresh(Node node, Duration minimumAge, long id) {
        String[] value = new String[1];
        node.stampede()
                .refresh(minimumAge, () -> value[0] = node.bean(Products.class).find(id));
        return value[0];
    }

    @EveryMode
    void aMinimumAgeSparesWhatAnotherJobHasJustLoaded(Mode mode) {
        List<Node> nodes = pair(app(mode, Products.class).properties("stampede.defaults.stale-if-error=1h"));
        nodes.forEach(node -> node.bean(Products.class).find(1));
        database.write(1L);
        Database.pause(Duration.ofMillis(20));

        assertThat(nodes).map(node -> refresh(node, HOUR, 1)).containsOnly("1:v1");
        assertThat(refresh(nodes.get(0), Duration.ofMillis(10), 1)).isEqualTo("1:v2");
        assertThat(nodes).map(node -> node.bean(Products.class).find(1)).containsOnly("1:v2");
        assertThat(nodes).map(node -> refresh(node, HOUR, 2)).containsOnly("2:v1");
        assertThat(database.loads()).isEqualTo(3);

        database.failsWith(() -> new IllegalStateException("down"));
        assertThatThrownBy(() -> refresh(nodes.get(1), Duration.ZERO, 1)).hasMessage("down");
        assertThat(nodes).map(node -> node.bean(Products.class).find(1)).containsOnly("1:v2");
    }

    @Test
    void jobsThatRunOnEveryNodeAtOnceLoadEachKeyOnce() {
        List<Node> nodes = app(Mode.LEASE, Products.class).start(3);
        List<Long> ids = List.of(1L, 2L, 3L, 4L, 5L);
        ids.forEach(nodes.get(0).bean(Products.class)::find);
        ids.forEach(database::write);
        Database.pause(Duration.ofMillis(300));
        Gate gate = database.holdNext();

        List<Caller<Boolean>> jobs = callers(3, i -> {
            Node node = nodes.get(i);
            node.stampede().refresh(Duration.ofMillis(250), () -> ids.forEach(node.bean(Products.class)::find));
            return true;
        });
        await().until(() -> jobs.stream().filter(Caller::isWaiting).count() == 2);
        gate.open();
        results(jobs);

        for (Node node : nodes) {
            assertThat(ids).map(node.bean(Products.class)::find).allMatch(value -> value.endsWith(":v2"));
        }
        assertThat(database.loads()).isEqualTo(10);
    }

    @Test
    void aMinimumAgeAppliesToEveryKindOfCallAndToEachTenant() {
        Node node = app(Products.class, Pages.class, Tenant.class, Tenant.Decorator.class)
                .start();
        Pages pages = node.bean(Pages.class);
        Runnable all = () -> {
            pages.future().join();
            pages.mono().block();
            pages.batch(List.of("page"));
            node.cache("products").get(2L, () -> database.read("page"));
        };

        Tenant.run("a", all);
        Tenant.run("a", () -> node.stampede().refresh(Duration.ofSeconds(Long.MAX_VALUE), all));
        assertThat(database.loads()).isEqualTo(4);

        Tenant.run("a", () -> node.stampede().refresh(Duration.ZERO, all));
        Tenant.run("b", () -> node.stampede().refresh(HOUR, all));
        assertThat(database.loads()).isEqualTo(12);

        Tenant.run("b", () -> node.stampede().refresh(HOUR, () -> pages.batch(List.of("page", "other"))));
        assertThat(database.loads()).isEqualTo(13);
    }

    @Test
    void aMinimumAgeIsCheckedWithStampedeOnAndOff() {
        for (String enabled : List.of("true", "false")) {
            Node node = app(Products.class)
                    .properties("stampede.enabled=" + enabled)
                    .start();

            assertThat(refresh(node, HOUR, 1)).isEqualTo("1:v1");
            assertThatThrownBy(() -> refresh(node, HOUR.negated(), 1)).hasMessageContaining("negative");
        }
    }
}
