package io.stampede.promises;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Lists;
import com.google.protobuf.Struct;
import com.google.protobuf.Value;
import io.stampede.Mode;
import io.stampede.StampedeSafe;
import io.stampede.fixture.Database;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Node;
import io.stampede.testing.Slow;
import java.io.IOException;
import java.security.KeyPairGenerator;
import java.security.PublicKey;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.data.projection.SpelAwareProxyProjectionFactory;

/** The values of common libraries cost at most one load a node, whether or not Redis can hold them. */
@Slow
class LibraryValuesTest extends FleetTest {

    public interface Named {
        String getName();
    }

    record Result(String row, Exception problem) {}

    static class Values {
        @Autowired
        Database database;

        @StampedeSafe(name = "values", ttl = "10m", key = "#key")
        Object of(String key, Supplier<?> value) {
            database.read(key);
            return value.get();
        }
    }

    private final SoftAssertions softly = new SoftAssertions();

    @SuppressWarnings("unchecked") // Each key has one supplier.
    private <T> void check(List<Node> nodes, String key, int loads, Supplier<T> value, Function<T, Object> view) {
        int before = database.loads();
        for (int call = 0; call < 6; call++) {
            T got = (T) nodes.get(call % 2).bean(Values.class).of(key, value);
            softly.assertThat(view.apply(got)).as(key).isEqualTo(view.apply(value.get()));
        }
        softly.assertThat(database.loads() - before).as("loads of %s", key).isEqualTo(loads);
    }

    @Test
    void eachIsLoadedOnceANode() throws Exception {
        List<Node> nodes = app(Mode.LEASE, Values.class).start(2);
        PublicKey key = KeyPairGenerator.getInstance("EC").generateKeyPair().getPublic();
        Value one = Value.newBuilder().setNumberValue(1).build();
        var projections = new SpelAwareProxyProjectionFactory();

        check(nodes, "map", 2, () -> ImmutableMap.of("a", 1, "b", 2), map -> map);
        check(nodes, "view", 2, () -> Lists.transform(new ArrayList<>(List.of(1, 2)), n -> "n" + n), list -> list);
        check(nodes, "message", 2, () -> Struct.newBuilder().putFields("a", one).build(), message -> message);
        check(
                nodes,
                "pattern",
                2,
                () -> Pattern.compile("a+"),
                pattern -> pattern.matcher("aa").matches());
        check(nodes, "key", 2, () -> key, same -> same);
        check(
                nodes,
                "result",
                2,
                () -> new Result("a", new IOException("b")),
                result -> result.problem().toString());
        check(
                nodes,
                "projection",
                2,
                () -> projections.createProjection(Named.class, Map.of("name", "a")),
                Named::getName);
        softly.assertAll();

        int before = database.loads();
        database.takes(Duration.ofMillis(400));
        assertThat(results(callers(
                        200, i -> nodes.get(i % 2).bean(Values.class).of("herd", () -> Pattern.compile("a+")))))
                .allMatch(pattern -> pattern.toString().equals("a+"));
        assertThat(database.loads()).isEqualTo(before + 2);
    }
}
