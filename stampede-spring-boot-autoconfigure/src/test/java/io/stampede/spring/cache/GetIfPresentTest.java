package io.stampede.spring.cache;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.Mode;
import io.stampede.StampedeCache;
import io.stampede.StampedeSafe;
import io.stampede.fixture.EveryMode;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Gate;
import io.stampede.fixture.Node;
import io.stampede.fixture.Products;
import io.stampede.testing.Slow;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

@Slow
class GetIfPresentTest extends FleetTest {

    static class Lists {

        @StampedeSafe(name = "lists", ttl = "10m")
        Optional<List<String>> find(long id) {
            return id == 0 ? Optional.empty() : Optional.of(new ArrayList<>(List.of("a")));
        }
    }

    @EveryMode
    void tellsACachedNullFromNoEntryAndGivesEachCallerACopy(Mode mode) {
        List<Node> nodes = pair(app(mode, Lists.class));
        nodes.get(0).bean(Lists.class).find(0);
        nodes.get(0).bean(Lists.class).find(1);

        for (Node node : nodes) {
            StampedeCache cache = node.cache("lists");
            ((List<?>) cache.getIfPresent(1).get()).clear();
            ((List<?>) cache.getIfPresent(1).get()).clear();

            assertThat(cache.getIfPresent(0).get()).isNull();
            assertThat(cache.getIfPresent(1).get()).isEqualTo(List.of("a"));
            assertThat(cache.getIfPresent(2)).isNull();
        }
    }

    @EveryMode
    void neitherWaitsForALoadNorStartsOne(Mode mode) {
        Node node = app(mode, Products.class)
                .properties("stampede.defaults.stale-while-revalidate=1m")
                .start();
        StampedeCache cache = node.cache("products");
        Gate gate = database.holdNext();
        Caller<String> reader = call(() -> node.bean(Products.class).find(1));
        gate.awaitArrival();

        assertThat(cache.getIfPresent(1)).isNull();
        gate.open();
        reader.get();
        cache.expire(1);

        assertThat(cache.getIfPresent(1).get()).isEqualTo("1:v1");
        assertThat(node.engine("products").flights()).isZero();
        assertThat(database.loads()).isOne();
    }
}
