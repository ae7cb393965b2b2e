package io.stampede.objects.codec;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.Mode;
import io.stampede.StampedeCache;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Node;
import io.stampede.fixture.RedisModes;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.springframework.util.unit.DataSize;

class TrustAcrossNodesTest extends FleetTest {

    /** With no near cache, every call reads Redis, so nodes that spoiled each other's entries would keep loading. */
    @RedisModes
    void eachNodeLoadsALibraryTypeOnceAndThenSharesItsEntries(Mode mode) {
        List<Node> nodes = app(mode)
                .properties(
                        "stampede.caches.any.programmatic=true",
                        "stampede.defaults.ttl=1h",
                        "stampede.defaults.near-cache=false")
                .start(2);
        AtomicInteger loads = new AtomicInteger();
        Supplier<DataSize> loader = () -> {
            loads.incrementAndGet();
            return DataSize.ofBytes(3);
        };

        for (int key = 1; key <= 2; key++) {
            for (int call = 0; call < 6; call++) {
                StampedeCache cache = nodes.get(call % 2).cache("any");
                assertThat(cache.get(key, loader)).isEqualTo(DataSize.ofBytes(3));
            }
            assertThat(loads).hasValue(1 + key);
        }
    }
}
