package io.stampede.promises;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.stampede.Mode;
import io.stampede.StampedeBatch;
import io.stampede.StampedeSafe;
import io.stampede.core.store.Count;
import io.stampede.fixture.Database;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Gate;
import io.stampede.fixture.Node;
import io.stampede.fixture.WaitingThreads;
import io.stampede.testing.Slow;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import kotlin.ResultKt;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.http.HttpStatus;
import org.springframework.security.access.AccessDeniedException;
import org.springframework.security.authentication.CredentialsExpiredException;
import org.springframework.web.client.HttpClientErrorException;
import org.springframework.web.server.ResponseStatusException;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** What may not be cached is not shared with the callers who waited for it. */
@Slow
class PrivateResultsTest extends FleetTest {

    static class Pages {
        @Autowired
        Database database;

        String render(Supplier<String> user) {
            database.read("page");
            return user.get();
        }

        @StampedeSafe(name = "pages", ttl = "1m", key = "#id", unless = "#result != 'public'")
        String page(int id, Supplier<String> user) {
            return render(user);
        }

        @StampedeSafe(name = "pages", ttl = "1m", key = "#id", unless = "#result != 'public'")
        CompletableFuture<String> future(int id, Supplier<String> user) {
            return CompletableFuture.supplyAsync(() -> render(user), task -> new Thread(task).start());
        }

        @StampedeSafe(name = "pages", ttl = "1m", key = "#id", unless = "#result != 'public'")
        Mono<String> mono(int id, Supplier<String> user) {
            return Mono.fromCallable(() -> render(user)).subscribeOn(Schedulers.boundedElastic());
        }

        @StampedeBatch
        @StampedeSafe(name = "pages", ttl = "1m", key = "#ids", unless = "#result != 'public'")
        Map<Integer, String> batch(Collection<Integer> ids, Supplier<String> user) {
            return Map.of(ids.iterator().next(), render(user));
        }

        /** Kotlin compiles a function that returns a {@code Result} to this. */
        @StampedeSafe(name = "results", ttl = "1m", staleIfError = "1h")
        Object result(int id) {
            try {
                return database.read(id);
            } catch (IllegalStateException e) {
                return ResultKt.createFailure(e);
            }
        }
    }

    private interface Read extends BiFunction<Node, Supplier<String>, String> {}

    @SuppressWarnings("UnnecessaryLambda") // They are data of the tests.
    private static final Read PLAIN = (node, user) -> node.bean(Pages.class).page(1, user);

    @SuppressWarnings("UnnecessaryLambda")
    private static final Read PROGRAMMATIC = (node, user) -> node.cache("pages").get(1, user(node, user));

    private static final List<Read> METHODS = List.of(
            PLAIN,
            (node, user) -> node.bean(Pages.class).future(1, user).join(),
            (node, user) -> node.bean(Pages.class).mono(1, user).block(),
            (node, user) -> node.bean(Pages.class).batch(List.of(1), user).get(1));

    private static Supplier<String> user(Node node, Supplier<String> user) {
        return () -> node.bean(Pages.class).render(user);
    }

    private static Supplier<String> refused(RuntimeException refusal) {
        return () -> {
            throw refusal;
        };
    }

    /** Two users wait on the first caller's node and one on the last node. All three then load at the same time. */
    private Caller<String> othersGetTheirOwnAfter(List<Node> nodes, Read read, Supplier<String> firstUser) {
        nodes.get(0).cache("pages").evict(1);
        Gate first = database.holdNext();
        Gate rest = database.holdAll();
        var leader = call(() -> read.apply(nodes.get(0), firstUser));
        first.awaitArrival();
        int waits = WaitingThreads.waits();
        var others = callers(3, i -> read.apply(nodes.get(i / 2), () -> "user " + i));
        await().until(() -> WaitingThreads.waits() == waits + 3);
        first.open();
        await().until(() ->
                leader.isDone() && (database.running() == 3 || others.stream().anyMatch(Caller::isDone)));
        rest.open();
        assertThat(results(others)).containsExactly("user 0", "user 1", "user 2");
        return leader;
    }

    @ParameterizedTest
    @EnumSource(names = {"LOCAL", "LEASE"})
    void aResultThatUnlessRejectsGoesOnlyToItsCaller(Mode mode) {
        List<Node> nodes = pair(app(mode, Pages.class));

        for (Read read : METHODS) {
            assertThat(othersGetTheirOwnAfter(nodes, read, () -> "ann").get()).isEqualTo("ann");
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"LOCAL", "LEASE"})
    void aRefusalGoesOnlyToItsCaller(Mode mode) {
        List<Node> nodes = pair(app(mode, Pages.class));
        RuntimeException denied = new AccessDeniedException("not for ann");

        for (Read read : METHODS) {
            assertThat(othersGetTheirOwnAfter(nodes, read, refused(denied)).failure())
                    .hasMessageContaining("not for ann");
        }
        for (RuntimeException refusal : List.of(
                new CredentialsExpiredException("expired"),
                new SecurityException("not for ann"),
                new HttpClientErrorException(HttpStatus.UNAUTHORIZED),
                new ResponseStatusException(HttpStatus.BAD_GATEWAY, "", denied))) {
            assertThat(othersGetTheirOwnAfter(nodes, PROGRAMMATIC, refused(refusal))
                            .failure())
                    .isSameAs(refusal);
        }
        assertThat(nodes.get(0).count("pages", Count.FAILURE)).isZero();
    }

    @Test
    void aRejectedResultThatIsNullOrEmptyIsShared() {
        Node node = app(Mode.LOCAL, Pages.class).start();

        for (String nothing : new String[] {null, ""}) {
            Gate gate = database.holdNext();
            var leader = call(() -> PLAIN.apply(node, () -> nothing));
            gate.awaitArrival();
            var joiner = call(() -> PLAIN.apply(node, () -> "own")).awaitWaiting();
            gate.open();

            assertThat(results(List.of(leader, joiner))).containsExactly(nothing, nothing);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"LOCAL", "LEASE"})
    void a401LeavesTheOldValueAndA403RemovesIt(Mode mode) {
        List<Node> nodes = pair(app(mode, Pages.class).properties("stampede.defaults.stale-if-error=1h"));
        Node node = nodes.get(0);
        RuntimeException unauthorized = new ResponseStatusException(HttpStatus.UNAUTHORIZED);
        RuntimeException forbidden = new ResponseStatusException(HttpStatus.FORBIDDEN);
        RuntimeException down = new ResponseStatusException(HttpStatus.SERVICE_UNAVAILABLE);
        for (int id = 1; id <= 2; id++) {
            node.bean(Pages.class).page(id, () -> "public");
            node.cache("pages").expire(id);
        }

        Gate gate = database.holdNext();
        var leader = call(() -> PLAIN.apply(node, refused(unauthorized)));
        gate.awaitArrival();
        var joiner = call(() -> PLAIN.apply(node, refused(down))).awaitWaiting();
        gate.open();

        assertThat(leader.failure()).isSameAs(unauthorized);
        assertThat(joiner.get()).isEqualTo("public");
        assertThat(PLAIN.apply(nodes.get(1), refused(down))).isEqualTo("public");

        assertThatThrownBy(() -> node.bean(Pages.class).page(2, refused(forbidden)))
                .isSameAs(forbidden);
        assertThatThrownBy(() -> node.bean(Pages.class).page(2, refused(down))).isSameAs(down);
    }

    @ParameterizedTest
    @EnumSource(names = {"LOCAL", "LEASE"})
    void aKotlinFailureIsReturnedButCountsAsThrown(Mode mode) {
        Node node = app(mode, Pages.class).start();
        Pages pages = node.bean(Pages.class);
        RuntimeException down = new IllegalStateException("down");
        Object failure = ResultKt.createFailure(down);

        database.failsWith(() -> down);
        assertThat(pages.result(1)).isEqualTo(failure);
        assertThat(node.cache("results").get(2, () -> failure)).isSameAs(failure);
        database.failsWith(null);
        assertThat(List.of(pages.result(1), pages.result(2))).containsExactly("1:v1", "2:v1");

        node.cache("results").expire(2);
        database.failsWith(() -> down);
        assertThat(pages.result(2)).isEqualTo("2:v1");
    }
}
