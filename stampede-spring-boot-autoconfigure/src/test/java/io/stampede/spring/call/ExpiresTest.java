package io.stampede.spring.call;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.stampede.Expiring;
import io.stampede.Mode;
import io.stampede.StampedeBatch;
import io.stampede.StampedeCache;
import io.stampede.StampedeSafe;
import io.stampede.core.policy.SetupException;
import io.stampede.core.store.Lifetime;
import io.stampede.fixture.EveryMode;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Node;
import io.stampede.testing.Slow;
import java.sql.Timestamp;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;

/** The {@code expires} attribute. */
@Slow
class ExpiresTest extends FleetTest {

    private static final Duration MINUTE = Duration.ofMinutes(1);

    record Token(Instant validUntil) {}

    record Holder(Object expiry) {}

    record Both(Duration timeToLive, Duration left) implements Expiring {}

    static class Tokens {

        @StampedeSafe(name = "tokens", ttl = "10m", key = "#id", expires = "#result.validUntil")
        Optional<Token> find(long id, Token token) {
            return Optional.ofNullable(token);
        }

        @StampedeBatch
        @StampedeSafe(name = "tokens", ttl = "10m", key = "#ids")
        Map<Long, Token> findAll(List<Long> ids, Token token) {
            return Map.of(ids.get(0), token);
        }

        @StampedeSafe(name = "any", ttl = "10m", key = "#id", expires = "#result.expiry")
        CompletableFuture<Holder> any(long id, Object expiry) {
            return CompletableFuture.completedFuture(new Holder(expiry));
        }

        @StampedeSafe(name = "flux", ttl = "10m", expires = "#result[0].validUntil", unless = "#result.isEmpty()")
        Flux<Token> flux(int count) {
            return Flux.just(in(MINUTE)).take(count);
        }

        @StampedeSafe(name = "both", ttl = "10m", key = "#id", expires = "#result.left")
        Both both(long id, Both both) {
            return both;
        }
    }

    private static Token in(Duration time) {
        return new Token(Instant.now().plus(time));
    }

    /** For how many minutes the entry can be served, rounded. */
    private static long minutes(Node node, String cache, long id) {
        Lifetime lifetime =
                node.engine(cache).typedCaches().get(0).store().peek(id).entry().lifetime();
        return Math.round((double) lifetime.limit() / MINUTE.toNanos());
    }

    @EveryMode
    void noNodeServesAValuePastItsExpiryHoweverItWasStored(Mode mode) {
        List<Node> nodes = pair(app(mode, Tokens.class).properties("stampede.defaults.stale-while-revalidate=1h"));
        Tokens tokens = nodes.get(0).bean(Tokens.class);
        StampedeCache cache = nodes.get(0).cache("tokens");
        tokens.find(0, in(MINUTE));
        Token token = in(Duration.ofSeconds(1));
        List<Long> ids = List.of(1L, 2L, 3L, 4L);

        tokens.find(1, token);
        tokens.findAll(List.of(2L), token);
        cache.put(3, token);
        cache.get(4, () -> token);

        assertThat(ids).allMatch(nodes.get(1).cache("tokens")::contains);
        await().until(() -> Instant.now().isAfter(token.validUntil().plusMillis(5)));
        Token next = in(MINUTE);
        for (Node node : nodes) {
            assertThat(ids).map(id -> node.bean(Tokens.class).find(id, next)).containsOnly(Optional.of(next));
        }
    }

    @Test
    void takesEveryKindOfTimeAndOnlyEverShortens() {
        Node node = app(Tokens.class).start();
        Tokens tokens = node.bean(Tokens.class);
        Instant end = Instant.now().plus(MINUTE);
        List<Object> expiries = Arrays.asList(
                MINUTE,
                end,
                end.atOffset(ZoneOffset.ofHours(5)),
                end.atZone(ZoneOffset.ofHours(-5)),
                Timestamp.from(end),
                null,
                Instant.MAX,
                Duration.ofSeconds(Long.MAX_VALUE));

        for (int i = 0; i < expiries.size(); i++) {
            tokens.any(i, expiries.get(i)).join();
        }
        tokens.both(1, new Both(MINUTE, MINUTE.multipliedBy(2)));
        tokens.both(2, new Both(MINUTE.multipliedBy(2), MINUTE));

        assertThat(LongStream.range(0, expiries.size()).map(id -> minutes(node, "any", id)))
                .containsExactly(1L, 1L, 1L, 1L, 1L, 10L, 10L, 10L);
        assertThat(List.of(minutes(node, "both", 1), minutes(node, "both", 2))).containsOnly(1L);
    }

    @Test
    void isNotAskedAboutNullOrARejectedResultAndStoresNothingThatHasExpired() {
        Node node = app(Tokens.class).start();
        Tokens tokens = node.bean(Tokens.class);

        assertThat(tokens.find(1, null)).isEmpty();
        assertThat(tokens.find(2, new Token(Instant.MIN))).isPresent();
        assertThat(tokens.flux(0).collectList().block()).isEmpty();
        tokens.flux(1).blockLast();

        assertThat(List.of(1, 2)).map(node.cache("tokens")::contains).containsExactly(true, false);
        assertThat(minutes(node, "flux", 1)).isOne();
    }

    @Test
    void aPutWhoseExpiryCannotBeWorkedOutStillRemovesTheOldValue() {
        StampedeCache cache = app(Tokens.class).start().cache("any");
        cache.put(1, new Holder(MINUTE));

        assertThatThrownBy(() -> cache.put(1, new Holder(60L))).hasMessageContaining("gives a java.lang.Long");

        assertThat(cache.contains(1)).isFalse();
    }

    static class Seconds {
        record Grant(long expiresIn) {}

        @StampedeSafe(name = "grants", ttl = "10m", expires = "T(java.time.Duration).ofSeconds(#result.expiresIn)")
        Grant find(long id) {
            return new Grant(120);
        }
    }

    @Test
    void theRefusalsAdviceForANumberWorks() {
        Node node = app(Seconds.class).start();

        node.bean(Seconds.class).find(1);

        assertThat(minutes(node, "grants", 1)).isEqualTo(2);
    }

    static class Local {
        record Offer(LocalDateTime ends) {}

        @StampedeSafe(ttl = "1m", expires = "#result.ends")
        Optional<Offer> find() {
            return Optional.empty();
        }
    }

    static class Constant {
        @StampedeSafe(ttl = "1m", expires = "60")
        String find() {
            return "";
        }
    }

    static class Parameter {
        @StampedeSafe(ttl = "1m", expires = "#life")
        String find(Duration life) {
            return "";
        }
    }

    @Test
    void refusesWhatIsNoTime() {
        Map.of(
                        Local.class, "gives a java.time.LocalDateTime",
                        Constant.class, "gives a java.lang.Integer",
                        Parameter.class, "uses a parameter")
                .forEach((bean, message) -> assertThatExceptionOfType(SetupException.class)
                        .isThrownBy(app(bean)::start)
                        .withMessageContaining(message));

        Node node = app(Tokens.class).start();
        assertThatThrownBy(node.bean(Tokens.class).any(1, 60L)::join).hasMessageContaining("gives a java.lang.Long");
        assertThat(node.cache("any").contains(1)).isFalse();
    }
}
