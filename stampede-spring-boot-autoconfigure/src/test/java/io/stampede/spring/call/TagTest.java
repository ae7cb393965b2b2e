package io.stampede.spring.call;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.stampede.Mode;
import io.stampede.StampedeEvict;
import io.stampede.StampedeSafe;
import io.stampede.fixture.Database;
import io.stampede.fixture.EveryMode;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Gate;
import io.stampede.fixture.Node;
import io.stampede.fixture.Products;
import io.stampede.fixture.Tenant;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;

class TagTest extends FleetTest {

    @EveryMode
    void aTagEvictsItsEntriesFromEveryCacheOnEveryNode(Mode mode) {
        List<Node> nodes = pair(app(mode, Orders.class).properties("stampede.caches.totals.mode=local"));
        Orders here = nodes.get(0).bean(Orders.class);
        Orders there = nodes.get(1).bean(Orders.class);
        Runnable readAll =
                () -> List.of(here.page(1, 0), here.page(1, 1), here.page(2, 0), there.total(List.of(1L, 3L)));
        readAll.run();

        there.place(1);
        readAll.run();
        assertThat(database.loads()).isEqualTo(4 + 3);

        nodes.get(1).stampede().evictTag("3");
        readAll.run();
        assertThat(database.loads()).isEqualTo(4 + 3 + 1);
    }

    @EveryMode
    void aTagFencesRunningLoads(Mode mode) {
        List<Node> nodes = pair(app(mode, Orders.class));
        Orders orders = nodes.get(0).bean(Orders.class);
        Gate gate = database.holdNext();
        var early = call(() -> orders.page(1, 0));
        gate.awaitArrival();

        nodes.get(1).bean(Orders.class).place(1);
        assertThat(orders.page(1, 0)).isEqualTo("1:v2");
        gate.open();

        assertThat(List.of(early.get(), orders.page(1, 0))).containsExactly("1:v1", "1:v2");
    }

    @EveryMode
    void anEntryThatWasPutWithoutTagsGoesWithAnyTag(Mode mode) {
        Node node = app(mode, Orders.class, Products.class).start();
        node.cache("pages").put(List.of(1, 0), "put");
        node.cache("products").put(1, "put");

        node.stampede().evictTag("customer:1");

        assertThat(node.cache("pages").contains(List.of(1, 0))).isFalse();
        assertThat(node.cache("products").contains(1)).isTrue();
    }

    @EveryMode
    void aTenantsTagReachesItsOwnAndSharedEntriesAndNobodysReachesAll(Mode mode) {
        Node node = app(mode, Orders.class, Tenant.class)
                .properties("stampede.caches.totals.scoped=false")
                .start();
        Orders orders = node.bean(Orders.class);
        Runnable readAll = () -> List.of("a", "b")
                .forEach(tenant -> Tenant.run(tenant, () -> List.of(orders.page(1, 0), orders.total(List.of(1L)))));
        readAll.run();

        Tenant.run("a", () -> orders.place(1));
        readAll.run();
        assertThat(database.loads()).isEqualTo(3 + 2);

        orders.place(1);
        readAll.run();
        assertThat(database.loads()).isEqualTo(3 + 2 + 3);
    }

    @Test
    void aNodeThatOnlyWritesEvictsTheOthersTags() {
        Orders orders = app(Mode.LEASE, Orders.class).start().bean(Orders.class);
        orders.page(1, 0);
        database.write(1L);

        app(Mode.LEASE).start().stampede().evictTag("customer:1");

        assertThat(orders.page(1, 0)).isEqualTo("1:v2");
    }

    @Test
    void evictingATagTouchesNoEntry() {
        Node node = app(Mode.LEASE, Orders.class).start();
        IntStream.range(0, 200).forEach(page -> node.bean(Orders.class).page(1, page));

        node.stampede().evictTag("customer:1");

        assertThat(sharedRedis().cli("KEYS", prefix + ":{0}:e:*").lines()).hasSize(200);
        assertThat(IntStream.range(0, 200))
                .noneMatch(page -> node.cache("pages").contains(List.of(1, page)));
    }

    @Test
    void tooManyTagsOnAnEntryAreRefused() {
        Orders orders = app(Orders.class).start().bean(Orders.class);

        assertThatIllegalArgumentException()
                .isThrownBy(() -> orders.total(LongStream.range(0, 256).boxed().toList()))
                .withMessageContaining("the limit is 256");
    }

    static class Orders {
        @Autowired
        Database database;

        @StampedeSafe(name = "pages", ttl = "1m", tags = "'customer:' + #customer")
        String page(long customer, int page) {
            return database.read(customer);
        }

        @StampedeSafe(
                name = "totals",
                ttl = "1m",
                tags = {"#customers", "'customer:' + #customers[0]"})
        String total(List<Long> customers) {
            return database.read(customers);
        }

        @StampedeEvict(tags = "'customer:' + #customer")
        void place(long customer) {
            database.write(customer);
        }
    }
}
