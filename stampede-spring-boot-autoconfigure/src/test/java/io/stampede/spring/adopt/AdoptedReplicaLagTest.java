package io.stampede.spring.adopt;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.fixture.App;
import io.stampede.fixture.Database;
import io.stampede.fixture.Node;
import io.stampede.testing.Slow;
import java.time.Duration;
import java.util.List;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@Slow
class AdoptedReplicaLagTest extends AdoptingTest {

    private static final Duration LAG = Duration.ofMillis(600);

    @ParameterizedTest
    @EnumSource
    void aValueThatWasLoadedSoonAfterItsEvictionIsLoadedOnceMore(OwnCache kind) {
        assertLoadedOnceMore(adopting(kind));
    }

    @Test
    void soIsOneInARedisCacheThatExpiresNothing() {
        assertLoadedOnceMore(adoptingRedis(UnaryOperator.identity()));
    }

    /** In a shared cache, the node that has loaded the value is not the one that reads it next. */
    private void assertLoadedOnceMore(App app) {
        List<Node> nodes = pair(app.properties("stampede.defaults.replica-lag=" + LAG));
        Items loader = items(nodes.get(0));
        Items reader = items(nodes.get(1));
        reader.find(2);
        loader.update(1);
        assertThat(loader.find(1)).isEqualTo("1:v2");
        database.write(1);
        database.write(2);
        assertThat(reader.find(1)).isEqualTo("1:v2");

        for (int round = 0; round < 2; round++) {
            Database.pause(LAG.plusMillis(20));
            assertThat(List.of(reader.find(1), loader.find(1), reader.find(2), loader.find(2)))
                    .containsExactly("1:v3", "1:v3", "2:v1", "2:v1");
            assertThat(database.loads()).isEqualTo(3);
        }
    }
}
