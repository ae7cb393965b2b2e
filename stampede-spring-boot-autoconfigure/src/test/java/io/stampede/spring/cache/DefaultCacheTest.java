package io.stampede.spring.cache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.stampede.Mode;
import io.stampede.StampedeCache;
import io.stampede.StampedeSafe;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Node;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class DefaultCacheTest extends FleetTest {

    @ParameterizedTest
    @EnumSource(names = {"LOCAL", "LEASE"})
    void aGetOnACacheOfTwoValueTypesChangesNoLaterPut(Mode mode) {
        Node node = app(mode, Products.class).start();
        StampedeCache cache = node.cache("products");
        assertThat(cache.<String>get(1, () -> "own")).isEqualTo("own");
        assertThat(cache.<String>get(1, () -> "again")).isEqualTo("own");

        cache.put(1, "put");

        assertThat(node.bean(Products.class).name(1)).isEqualTo("put");
        assertThat(cache.<String>get(1, () -> "reloaded")).isEqualTo("reloaded");
        assertThatIllegalArgumentException().isThrownBy(() -> cache.put(1, 1.5)).withMessageContaining("Double");
    }

    static class Products {
        @StampedeSafe(name = "products", ttl = "1m")
        String name(long id) {
            return "loaded";
        }

        @StampedeSafe(name = "products", ttl = "1m")
        Integer stock(long id) {
            return 0;
        }
    }
}
