package io.stampede.promises;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.stampede.Expiring;
import io.stampede.Mode;
import io.stampede.StampedeCache;
import io.stampede.StampedeSafe;
import io.stampede.core.concurrent.Time;
import io.stampede.fixture.App;
import io.stampede.fixture.Database;
import io.stampede.fixture.EveryMode;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.ManualTime;
import io.stampede.fixture.Node;
import io.stampede.fixture.Products;
import io.stampede.fixture.RedisModes;
import io.stampede.testing.Slow;
import java.time.Duration;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;

@Slow
class FreshTest extends FleetTest {

    private final ManualTime time = new ManualTime();

    private App local(Class<?> service, String... properties) {
        return app(service).bean(Time.class, time).properties(properties);
    }

    @Test
    void aValueIsNotServedPastItsTtl() {
        Node node = local(Products.class).start();
        node.bean(Products.class).find(1);
        database.write(1L);

        time.advance(Duration.ofMinutes(10).minusMillis(1));
        assertThat(node.cache("products").contains(1)).isTrue();
        time.advance(Duration.ofMillis(1));

        assertThat(node.cache("products").contains(1)).isFalse();
        assertThat(node.bean(Products.class).find(1)).isEqualTo("1:v2");
    }

    @Test
    void ageCountsFromTheEndOfTheLoad() {
        Node node = local(Products.class).start();

        node.cache("products").get(1, () -> {
            time.advance(Duration.ofSeconds(20));
            return "slow";
        });
        time.advance(Duration.ofMinutes(10).minusSeconds(1));

        assertThat(node.cache("products").contains(1)).isTrue();
    }

    @RedisModes
    void aCopyKeepsItsEntrysDeadline(Mode mode) {
        List<Node> nodes = app(mode, Products.class)
                .properties("stampede.caches.products.ttl=2s", "stampede.defaults.jitter=0", "stampede.defaults.beta=0")
                .start(2);
        Products late = nodes.get(1).bean(Products.class);
        nodes.get(0).bean(Products.class).find(1);
        database.write(1L);

        Database.pause(Duration.ofSeconds(1));
        assertThat(late.find(1)).isEqualTo("1:v1");
        Database.pause(Duration.ofSeconds(1));

        assertThat(late.find(1)).isEqualTo("1:v2");
    }

    @Test
    void aNodeKeepsToItsOwnTtlWhenAnotherWroteWithALongerOne() {
        App app = app(Mode.LEASE, Products.class);
        app.start().bean(Products.class).find(1);
        database.write(1L);
        Products strict =
                app.properties("stampede.caches.products.ttl=50ms").start().bean(Products.class);

        Database.pause(Duration.ofMillis(50));

        assertThat(strict.find(1)).isEqualTo("1:v2");
    }

    @Test
    void staleWindowsEndWhereTheyAreSet() {
        Products products = local(Products.class, "stampede.defaults.stale-if-error=5m")
                .start()
                .bean(Products.class);
        products.find(1);
        database.failsWith(IllegalStateException::new);

        time.advance(Duration.ofMinutes(15).minusSeconds(1));
        assertThat(products.find(1)).isEqualTo("1:v1");
        time.advance(Duration.ofSeconds(1));

        assertThatIllegalStateException().isThrownBy(() -> products.find(1));
    }

    @Test
    void aRefreshThatFailsSlowlyDoesNotFallBackOnAValueThatHasExpiredMeanwhile() {
        StampedeCache cache = local(Products.class).start().cache("products");
        cache.get(1, () -> "old");
        time.advance(Duration.ofMinutes(10).minusSeconds(1));

        assertThatIllegalStateException()
                .isThrownBy(() -> cache.get(1, () -> {
                    time.advance(Duration.ofSeconds(2));
                    throw new IllegalStateException();
                }));
    }

    @Test
    void nullsHaveTheirOwnTtl() {
        StampedeCache cache =
                local(Products.class, "stampede.defaults.null-ttl=5s").start().cache("products");
        cache.get(1, () -> null);
        cache.get(2, () -> "value");
        assertThat(cache.contains(1)).isTrue();

        time.advance(Duration.ofSeconds(5));

        assertThat(List.of(cache.contains(1), cache.contains(2))).containsExactly(false, true);
    }

    @EveryMode
    void anExpiringValueIsNeverServedPastItsOwnLife(Mode mode) {
        List<Node> nodes = pair(app(mode, Tokens.class));
        Tokens there = nodes.get(1).bean(Tokens.class);
        Token token = nodes.get(0).bean(Tokens.class).issue(1500);
        assertThat(there.issue(1500)).isEqualTo(token);
        database.failsWith(IllegalStateException::new);

        Database.pause(token.timeToLive());

        assertThatIllegalStateException().isThrownBy(() -> there.issue(1500));
    }

    @EveryMode
    void anExpiringValueWithNoLifeIsNotStored(Mode mode) {
        Tokens tokens = app(mode, Tokens.class).start().bean(Tokens.class);

        LongStream.of(0, 0, -5, -5).forEach(tokens::issue);

        assertThat(database.loads()).isEqualTo(4);
    }

    @Test
    void anExpiringValueCannotLengthenTheTtl() {
        Tokens tokens = local(Tokens.class).start().bean(Tokens.class);
        tokens.issue(Long.MAX_VALUE);

        time.advance(Duration.ofHours(3));
        tokens.issue(Long.MAX_VALUE);

        assertThat(database.loads()).isEqualTo(2);
    }

    record Token(String text, Duration timeToLive) implements Expiring {}

    static class Tokens {
        @Autowired
        Database database;

        @StampedeSafe(ttl = "1h", staleWhileRevalidate = "1h", staleIfError = "1h")
        Token issue(long millis) {
            return new Token(database.read(millis), Duration.ofMillis(millis));
        }
    }
}
