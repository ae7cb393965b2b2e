package io.stampede.spring.call;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.stampede.Mode;
import io.stampede.StampedeEvict;
import io.stampede.StampedeSafe;
import io.stampede.fixture.App;
import io.stampede.fixture.Database;
import io.stampede.fixture.EveryMode;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Node;
import io.stampede.fixture.Tenant;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;

class FutureTest extends FleetTest {

    private final Remote remote = new Remote();

    private App remote(Mode mode, Class<?>... more) {
        return app(mode, Client.class).with(more).bean(Remote.class, remote);
    }

    @EveryMode
    void callersShareOneLoadThatBeginsOnTheLeadersThreadAndBlocksNone(Mode mode) {
        Client client = remote(mode).start().bean(Client.class);

        var futures = IntStream.range(0, 50).mapToObj(i -> client.fetch(1)).toList();

        assertThat(futures).noneMatch(CompletableFuture::isDone);
        assertThat(remote.threads).containsExactly(Thread.currentThread());
        remote.calls.get(0).complete("one");
        assertThat(futures).map(CompletableFuture::join).containsOnly("one");
        assertThat(client.stage(1).toCompletableFuture()).isCompletedWithValue(Optional.of("one"));
        assertThat(remote.calls).hasSize(1);
    }

    @EveryMode
    void cancellingOneFutureHarmsNoOther(Mode mode) {
        Client client = remote(mode).start().bean(Client.class);
        var leader = client.fetch(1);
        var cancelled = client.fetch(1);
        var other = client.fetch(1);

        leader.cancel(true);
        cancelled.cancel(true);
        remote.calls.get(0).complete("one");

        assertThat(List.of(other.join(), client.fetch(1).join())).containsOnly("one");
        assertThat(remote.calls).hasSize(1);
    }

    @EveryMode
    void aFailureReachesEveryCallerAsItIsAndIsNotCached(Mode mode) {
        Client client = remote(mode).start().bean(Client.class);
        var futures = List.of(client.fetch(1), client.fetch(1));
        IOException failure = new IOException();

        remote.calls.get(0).completeExceptionally(failure);

        assertThat(futures)
                .map(future -> future.handle((value, thrown) -> thrown).join())
                .containsOnly(failure);
        client.fetch(1);
        remote.calls.get(1).complete("one");
    }

    @EveryMode
    void aRefreshBeginsOnTheCallersThreadAndIsNotWaitedFor(Mode mode) {
        Node node = remote(mode)
                .properties("stampede.defaults.stale-while-revalidate=1m", "stampede.defaults.refresh=caller")
                .start();
        node.cache("remote").put(1, "old");
        node.cache("remote").expire(1);

        assertThat(node.bean(Client.class).fetch(1)).isCompletedWithValue("old");

        assertThat(remote.threads).containsExactly(Thread.currentThread());
        remote.calls.get(0).complete("new");
        await().until(() -> node.bean(Client.class).fetch(1).join().equals("new"));
    }

    @EveryMode
    void aLoadHoldsItsPermitUntilItsFutureEndsAndTheNextGetsItsCallersTenant(Mode mode) {
        Client client = remote(mode, Tenant.class, Tenant.Decorator.class)
                .properties("stampede.defaults.upstream=api", "stampede.upstreams.api.concurrency=1")
                .start()
                .bean(Client.class);

        var first = Tenant.as("a", () -> client.fetch(1));
        await().until(() -> remote.calls.size() == 1);
        var second = Tenant.as("b", () -> client.fetch(1));
        assertThat(remote.calls).hasSize(1);
        remote.calls.get(0).complete("of a");
        await().until(() -> remote.calls.size() == 2);
        remote.calls.get(1).complete("of b");

        assertThat(List.of(first.join(), second.join())).containsExactly("of a", "of b");
        assertThat(remote.tenants).containsExactly("a", "b");
    }

    @EveryMode
    void aTenantThatNothingCarriesKeepsItsLoadOnItsOwnThread(Mode mode) {
        Client client = remote(mode, Tenant.class)
                .properties("stampede.defaults.upstream=api", "stampede.upstreams.api.concurrency=1")
                .start()
                .bean(Client.class);
        Tenant.as("a", () -> client.fetch(1));

        var second = call(() -> Tenant.as("b", () -> client.fetch(1))).awaitWaiting();
        remote.calls.get(0).complete("of a");

        assertThat(second.get()).isNotDone();
        assertThat(remote.tenants).containsExactly("a", "b");
        remote.calls.get(1).complete("of b");
    }

    @EveryMode
    void aStaleValueIsServedWhenTheFutureNeverEnds(Mode mode) {
        Node node = remote(mode)
                .properties("stampede.defaults.stale-if-error=1m", "stampede.defaults.load-timeout=100ms")
                .start();
        node.cache("remote").put(1, "old");
        node.cache("remote").expire(1);

        assertThat(node.bean(Client.class).fetch(1).join()).isEqualTo("old");
        remote.calls.get(0).complete("late");
    }

    @Test
    void callbacksThatWaitForOtherCachedCallsDoNotDeadlock() {
        Client client = remote(Mode.LOCAL).start().bean(Client.class);
        var futures = IntStream.range(0, 100)
                .mapToObj(i -> client.fetch(1).thenApply(one -> client.fetch(2).join()))
                .toList();

        remote.calls.get(0).complete("one");
        await().until(() -> remote.calls.size() == 2);
        Database.pause(Duration.ofMillis(100));
        remote.calls.get(1).complete("two");

        await().until(() -> futures.stream().allMatch(CompletableFuture::isDone));
        assertThat(futures).map(CompletableFuture::join).containsOnly("two");
    }

    @EveryMode
    void anEvictionFollowsItsMethodsFuture(Mode mode) {
        Node node = remote(mode).start();
        node.cache("remote").put(1, "old");

        CompletableFuture<String> saved = node.bean(Client.class).save(1);
        assertThat(node.cache("remote").contains(1)).isTrue();
        remote.calls.get(0).complete("done");

        assertThat(saved.join()).isEqualTo("done");
        assertThat(node.cache("remote").contains(1)).isFalse();
    }

    static class Remote {
        final List<CompletableFuture<String>> calls = new CopyOnWriteArrayList<>();
        final List<Thread> threads = new CopyOnWriteArrayList<>();
        final List<String> tenants = new CopyOnWriteArrayList<>();

        CompletableFuture<String> call() {
            CompletableFuture<String> answer = new CompletableFuture<>();
            threads.add(Thread.currentThread());
            tenants.add(Tenant.name());
            calls.add(answer);
            return answer;
        }
    }

    static class Client {
        @Autowired
        Remote remote;

        @StampedeSafe(name = "remote", ttl = "1m")
        CompletableFuture<String> fetch(long id) {
            return remote.call();
        }

        @StampedeSafe(name = "remote", ttl = "1m")
        CompletionStage<Optional<String>> stage(long id) {
            return remote.call().thenApply(Optional::of);
        }

        @StampedeEvict(name = "remote")
        CompletableFuture<String> save(long id) {
            return remote.call();
        }
    }
}
