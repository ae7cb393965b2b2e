package io.stampede.promises;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.Mode;
import io.stampede.StampedeCache;
import io.stampede.StampedeSafe;
import io.stampede.core.store.Count;
import io.stampede.fixture.App;
import io.stampede.fixture.Database;
import io.stampede.fixture.EveryMode;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Gate;
import io.stampede.fixture.Node;
import io.stampede.fixture.Products;
import io.stampede.fixture.RedisModes;
import java.io.IOException;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletionException;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.data.domain.Page;
import org.springframework.data.domain.PageImpl;
import org.springframework.data.domain.PageRequest;
import org.springframework.data.redis.serializer.RedisSerializer;
import org.springframework.util.unit.DataSize;

@ExtendWith(OutputCaptureExtension.class)
class SameTest extends FleetTest {

    @EveryMode
    void aHitEqualsTheMiss(Mode mode) {
        List<Node> nodes = pair(app(mode, Values.class));
        List<Function<Values, Object>> methods = List.of(
                Values::set,
                Values::present,
                Values::empty,
                Values::nothing,
                Values::small,
                Values::time,
                Values::page,
                Values::subclass,
                Values::untyped);

        for (Function<Values, Object> method : methods) {
            Object miss = method.apply(nodes.get(0).bean(Values.class));
            Object hit = method.apply(nodes.get(1).bean(Values.class));

            assertThat(hit).isEqualTo(miss);
            assertThat(hit == null ? null : hit.getClass()).isEqualTo(miss == null ? null : miss.getClass());
        }
        assertThat(database.loads()).isEqualTo(methods.size());
    }

    @EveryMode
    void noCallerSeesAnothersChanges(Mode mode) {
        Values values = app(mode, Values.class).start().bean(Values.class);
        Gate gate = database.holdNext();
        var leader = call(() -> values.mutable(1).add("mine"));
        gate.awaitArrival();
        var joiner = call(() -> values.mutable(1).add("mine")).awaitWaiting();
        gate.open();
        assertThat(List.of(leader.get(), joiner.get())).containsOnly(true);

        values.mutable(1).clear();

        assertThat(values.mutable(1)).containsExactly("x");
        values.present();
        assertThat(values.present().orElseThrow())
                .as("what cannot change is shared")
                .isSameAs(values.present().orElseThrow());
    }

    @EveryMode
    void everyWaiterGetsTheMethodsOwnExceptionWhichIsNotCached(Mode mode) {
        Values values = app(mode, Values.class).start().bean(Values.class);

        for (Throwable thrown :
                List.of(new IOException(), new LinkageError(), new CompletionException(new IOException()))) {
            database.failsWith(() -> thrown);
            Gate gate = database.holdNext();
            var leader = call(values::risky);
            gate.awaitArrival();
            var waiters = IntStream.range(0, 10)
                    .mapToObj(i -> call(values::risky).awaitWaiting())
                    .toList();
            gate.open();

            assertThat(leader.failure()).isSameAs(thrown);
            assertThat(waiters)
                    .allSatisfy(waiter -> assertThat(waiter.failure()).isSameAs(thrown));
        }
        assertThat(database.loads()).isEqualTo(3);
        database.failsWith(null);
        assertThat(call(values::risky).get()).isEqualTo("risky:v1");
    }

    @RedisModes
    void aValueThatIsTooLargeForRedisStaysInTheProcessAndIsLoggedOnce(Mode mode, CapturedOutput log) {
        Node node = app(mode, Values.class)
                .properties("stampede.redis.max-value-size=1KB")
                .start();
        Values values = node.bean(Values.class);
        Gate gate = database.holdNext();
        var leader = call(() -> values.mutable(2000));
        gate.awaitArrival();
        var joiner = call(() -> values.mutable(2000)).awaitWaiting();
        gate.open();

        assertThat(joiner.get()).isEqualTo(leader.get()).isNotSameAs(leader.get());
        assertThat(values.mutable(2000)).isEqualTo(leader.get());

        assertThat(database.loads()).isOne();
        assertThat(node.count("values.mutable", Count.KEPT_IN_PROCESS)).isOne();
        assertThat(node.count("values.mutable", Count.UNSTORABLE)).isZero();
        assertThat(log.getOut()).containsOnlyOnce("stampede.redis.max-value-size");
    }

    @Test
    void aClassThatANodeDoesNotTrustIsNotReadFromRedisAndCostsItOneLoad() {
        App app = app(Mode.LEASE).properties("stampede.caches.any.programmatic=true", "stampede.defaults.ttl=1m");
        Object foreign = DataSize.ofBytes(3);
        StampedeCache strict = app.start().cache("any");
        StampedeCache lenient = app.properties("stampede.redis.allowed-packages[0]=org.springframework.util")
                .start()
                .cache("any");

        lenient.get(1, () -> foreign);
        assertThat(List.of(lenient.contains(1), strict.contains(1))).containsExactly(true, false);

        assertThat(strict.get(1, () -> foreign)).isEqualTo(foreign);
        assertThat(List.of(lenient.contains(1), strict.contains(1))).containsExactly(true, true);
    }

    @Test
    void aSerializerBeanTakesTheCodecsPlace() {
        List<Node> nodes = app(Mode.LEASE, Products.class)
                .bean(RedisSerializer.class, RedisSerializer.string())
                .properties("stampede.caches.products.serializer=redisSerializer")
                .start(2);

        assertThat(nodes)
                .allSatisfy(
                        node -> assertThat(node.bean(Products.class).find(1)).isEqualTo("1:v1"));
        assertThat(database.loads()).isOne();
        assertThat(sharedRedis().cli("--no-raw", "HVALS", prefix + ":{0}:e:products:1"))
                .contains("1:v1\"");
    }

    @EveryMode
    void aStreamBehindADeclaredObjectIsNotCached(Mode mode) {
        Values values = app(mode, Values.class).start().bean(Values.class);

        assertThat(List.of(values.stream(), values.stream())).allMatch(stream -> ((Stream<?>) stream).count() == 1);
    }

    interface Shape {}

    record Dto(String name, long size) implements Shape {}

    static class Values {
        private static final Dto DTO = new Dto("a", 1);

        @Autowired
        Database database;

        private <T> T load(T value) {
            database.read("value");
            return value;
        }

        @StampedeSafe(ttl = "1m")
        Set<Dto> set() {
            return load(new LinkedHashSet<>(List.of(DTO)));
        }

        @StampedeSafe(ttl = "1m")
        Optional<Dto> present() {
            return load(Optional.of(DTO));
        }

        @StampedeSafe(ttl = "1m")
        Optional<Dto> empty() {
            return load(Optional.empty());
        }

        @StampedeSafe(ttl = "1m")
        Dto nothing() {
            return load(null);
        }

        @StampedeSafe(ttl = "1m")
        byte small() {
            return load((byte) 3);
        }

        @StampedeSafe(ttl = "1m")
        LocalDateTime time() {
            return load(LocalDateTime.of(2024, 2, 29, 1, 2, 3, 4));
        }

        @StampedeSafe(ttl = "1m")
        Page<Dto> page() {
            return load(new PageImpl<>(List.of(DTO), PageRequest.of(2, 1), 9));
        }

        @StampedeSafe(ttl = "1m")
        Shape subclass() {
            return load(DTO);
        }

        @StampedeSafe(ttl = "1m")
        Map<String, Object> untyped() {
            return load(Map.of("id", 1L, "parts", List.of(DTO, 2)));
        }

        @StampedeSafe(ttl = "1m")
        List<String> mutable(int size) {
            return load(new ArrayList<>(List.of("x".repeat(size))));
        }

        @StampedeSafe(ttl = "1m")
        String risky() throws IOException {
            return database.read("risky");
        }

        @StampedeSafe(ttl = "1m")
        Object stream() {
            return Stream.of(1);
        }
    }
}
