package io.stampede.spring.adopt;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.StampedeSafe;
import io.stampede.fixture.Gate;
import io.stampede.fixture.Node;
import java.util.List;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** An adopted cache as the inner or the outer layer. */
class AdoptedNestingTest extends AdoptingTest {

    static class Pages {
        @StampedeSafe(name = "pages", ttl = "10m", key = "#id")
        public String page(long id, Supplier<String> body) {
            return body.get();
        }
    }

    static class Tables {
        @Bean
        DataSource dataSource() {
            return new DriverManagerDataSource("jdbc:h2:mem:nesting;DB_CLOSE_DELAY=-1");
        }
    }

    /** A key that Stampede does not take apart while its cache is in the process. */
    record Sku(String code) {}

    private static String page(Node node, long id, Supplier<String> body) {
        return node.bean(Pages.class).page(id, body);
    }

    @ParameterizedTest
    @EnumSource(OwnCache.class)
    void evictingAnAdoptedEntryEvictsOurOwnAroundItButNoAdoptedOne(OwnCache kind) {
        List<Node> nodes = pair(adopting(kind).with(Pages.class));
        Node node = nodes.get(0);
        Sku sku = new Sku("a");
        items(node).find(sku);
        page(node, 1, () -> items(node).find(sku));
        page(node, 2, () -> items(node).find(2));
        items(node).load("outer", () -> items(node).find(sku));

        items(nodes.get(1)).update(sku);

        assertThat(page(node, 1, () -> items(node).find(sku))).isEqualTo(sku + ":v2");
        assertThat(page(node, 1, () -> "again")).isEqualTo(sku + ":v2");
        assertThat(items(node).load("outer", () -> "again")).isEqualTo(sku + ":v1");
        assertThat(page(node, 2, () -> "again")).isEqualTo("2:v1");
        own(nodes.get(1)).clear();
        assertThat(page(node, 2, () -> "again")).isEqualTo("again");
    }

    @ParameterizedTest
    @EnumSource(OwnCache.class)
    void withEvictOnWriteAnAdoptedLoadWhoseInnerEntryIsEvictedIsNotServedLater(OwnCache kind) {
        List<Node> nodes = pair(
                adopting(kind).with(Pages.class, Tables.class).properties("stampede.caches.items.evict-on-write=true"));
        Node node = nodes.get(0);
        Gate gate = database.holdNext();
        Supplier<String> outer = () -> items(node).load(1, () -> page(node, 1, () -> database.read(1)));
        var early = call(outer::get);
        gate.awaitArrival();

        database.write(1);
        nodes.get(1).cache("pages").evict(1L);
        var late = call(outer::get).awaitWaiting();
        gate.open();

        assertThat(List.of(early.get(), late.get(), outer.get())).containsExactly("1:v1", "1:v2", "1:v2");
    }
}
