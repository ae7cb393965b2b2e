// This class keeps its package, because its name is part of stored data that the tests pin.
package io.stampede.bootstrap;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.Mode;
import io.stampede.StampedeCache;
import io.stampede.StampedeSafe;
import io.stampede.fixture.Database;
import io.stampede.fixture.EveryMode;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Node;
import io.stampede.testing.Slow;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.cache.CacheManager;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Lazy;

/** One named annotation that serves several beans. */
@Slow
class EntryOwnersTest extends FleetTest {

    interface Labelled {
        String label(long id);
    }

    abstract static class Labels implements Labelled {
        @Autowired
        Database database;

        @Override
        @StampedeSafe(name = "labels", ttl = "10m")
        public String label(long id) {
            return getClass().getSimpleName() + " " + database.read(id);
        }
    }

    static class Colours extends Labels {}

    @Lazy
    static class Sizes extends Labels {}

    static class Region implements Labelled {
        private final String region;

        Region(String region) {
            this.region = region;
        }

        @Override
        @StampedeSafe(name = "regions", ttl = "10m")
        public String label(long id) {
            return region + id;
        }
    }

    static class Regions {
        @Bean
        Region eu() {
            return new Region("eu");
        }

        @Bean
        Region us() {
            return new Region("us");
        }
    }

    static class LazyRegions {
        @Bean
        @Lazy
        Labelled north() {
            return new Region("north");
        }

        @Bean
        @Lazy
        Labelled south() {
            return new Region("south");
        }
    }

    static class SpringsManager {
        @Bean
        CacheManager cacheManager() {
            return new ConcurrentMapCacheManager();
        }
    }

    private static String label(Node node, String bean) {
        return node.context().getBean(bean, Labelled.class).label(1);
    }

    @EveryMode
    void heirsHaveSeparateEntriesThatAreEvictedTogether(Mode mode) {
        List<Node> nodes = pair(app(mode, Colours.class, Sizes.class, Regions.class, SpringsManager.class));
        for (Node node : nodes) {
            assertThat(label(node, "colours")).isEqualTo("Colours 1:v1");
            assertThat(label(node, "sizes")).isEqualTo("Sizes 1:v1");
            assertThat(label(node, "eu")).isEqualTo("eu1");
            assertThat(label(node, "us")).isEqualTo("us1");
        }
        assertThat(database.loads()).isEqualTo(2);

        StampedeCache labels = nodes.get(0).cache("labels");
        assertThat(labels.contains(1)).isTrue();
        assertThat(nodes.get(0).bean(CacheManager.class).getCache("labels").get(1))
                .isNull();
        assertThat(labels.get(1, () -> "own")).isEqualTo("own");

        database.write(1L);
        labels.put(1, "whose?");
        assertThat(label(nodes.get(1), "colours")).isEqualTo("Colours 1:v2");
        assertThat(label(nodes.get(1), "sizes")).isEqualTo("Sizes 1:v2");
    }

    @Test
    void heirsOnDifferentNodesShareOnlyTheRedisKey() {
        Node colours = app(Mode.LEASE, Colours.class).start();
        Node sizes = app(Mode.LEASE, Sizes.class).start();

        assertThat(label(colours, "colours")).isEqualTo("Colours 1:v1");
        assertThat(label(sizes, "sizes")).isEqualTo("Sizes 1:v1");
        assertThat(sharedRedis().cli("KEYS", prefix + ":{0}:e:*")).isEqualTo(prefix + ":{0}:e:labels:1");
        assertThat(sharedRedis().cli("HKEYS", prefix + ":{0}:e:labels:1")).contains("v1:3d5cdb49a672b965:");

        database.write(1L);
        colours.cache("labels").put(1, "given");
        assertThat(label(colours, "colours")).isEqualTo("given");
        assertThat(label(sizes, "sizes")).isEqualTo("Sizes 1:v2");
    }

    @Test
    void lazyBeansOfOneClassStayApartWhicheverANodeCreatesFirst() {
        List<Node> nodes = app(Mode.LEASE, LazyRegions.class).start(2);

        assertThat(label(nodes.get(0), "north")).isEqualTo("north1");
        assertThat(label(nodes.get(1), "south")).isEqualTo("south1");
        assertThat(label(nodes.get(0), "south")).isEqualTo("south1");
    }
}
