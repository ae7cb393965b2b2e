package io.stampede.spring.adopt;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.stampede.autoconfigure.StampedeEndpointAutoConfiguration;
import io.stampede.fixture.Gate;
import io.stampede.fixture.Node;
import io.stampede.monitor.endpoint.StampedeEndpoint;
import io.stampede.testing.Slow;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;
import reactor.core.publisher.Mono;

/** Commits, the endpoint and cancelled calls, on each stock cache. On Redis there are two nodes. */
@Slow
@ParameterizedClass
@EnumSource(OwnCache.class)
class AdoptedWritesTest extends AdoptingTest {

    private final OwnCache kind;

    AdoptedWritesTest(OwnCache kind) {
        this.kind = kind;
    }

    @Test
    void noLoadFromBeforeACommitIsPutOrServedAfterIt() {
        List<Node> nodes = pair(adopting(kind));
        Items reader = items(nodes.get(1));
        Gate gate = new Gate();
        CompletableFuture<Caller<String>> running = new CompletableFuture<>();

        inTransaction(nodes.get(0), () -> {
            items(nodes.get(0)).update(1);
            items(nodes.get(0)).update(2);
            items(nodes.get(0)).put(3, "put");
            assertThat(call(() -> reader.load(1, () -> "old")).get()).isEqualTo("old");
            running.complete(call(() -> reader.load(2, () -> {
                gate.pass();
                return "old";
            })));
            gate.awaitArrival();
        });
        gate.open();
        running.join().get();

        assertThat(List.of(reader.find(1), reader.find(2), reader.find(3))).containsExactly("1:v2", "2:v2", "put");
    }

    @Test
    void aClearInATransactionKeepsOnlyThatTransactionsLaterPuts() {
        List<Node> nodes = pair(adopting(kind));
        Items reader = items(nodes.get(1));

        inTransaction(nodes.get(0), () -> {
            own(nodes.get(0)).clear();
            items(nodes.get(0)).put(2, "put");
            call(() -> reader.load(1, () -> "old")).get();
        });

        assertThat(List.of(reader.find(1), reader.find(2))).containsExactly("1:v1", "put");
    }

    @Test
    void theEndpointsDeleteReachesTheApplicationsCache() {
        Node node = adopting(kind)
                .autoConfigured(StampedeEndpointAutoConfiguration.class)
                .properties("management.endpoints.web.exposure.include=stampede")
                .start();
        StampedeEndpoint endpoint = node.bean(StampedeEndpoint.class);
        List<Object> keys = List.of(1, 2L, "three");
        keys.forEach(items(node)::find);
        items(node).find("kept");

        for (Object key : keys) {
            assertThat(endpoint.evict("items", key.toString(), null).getStatus())
                    .isEqualTo(204);
            assertThat(own(node).get(key)).as("the entry of %s", key).isNull();
        }
        assertThat(own(node).get("kept")).isNotNull();
        endpoint.evict("items", null, null);
        assertThat(own(node).get("kept")).isNull();
    }

    /** The test's end checks that no flight, lease or permit is left. */
    @Test
    void cancelledCallsLeaveNothingBehind() {
        Node node = adopting(kind)
                .properties("stampede.defaults.upstream=db", "stampede.upstreams.db.concurrency=1")
                .start();
        Items items = items(node);
        List<BiFunction<Object, CompletableFuture<String>, CompletableFuture<?>>> readers = List.of(
                items::future,
                items::syncedFuture,
                (id, result) -> items.mono(id, Mono.fromFuture(result)).toFuture(),
                (id, result) -> items.syncedMono(id, Mono.fromFuture(result)).toFuture(),
                (id, result) -> items.flux(id, Mono.fromFuture(result).flux())
                        .collectList()
                        .toFuture());
        int id = 0;
        for (var reader : readers) {
            for (boolean completes : List.of(true, false)) {
                int key = id += 2;
                CompletableFuture<String> result = new CompletableFuture<>();
                CompletableFuture<?> leader = reader.apply(key, result);
                await().until(() -> node.engine("items").upstream().budget().running() == 1);
                var joiner = items.mono(key, Mono.never()).subscribe();
                var queued = items.mono(key + 1, Mono.never()).subscribe();
                await().until(() -> node.engine("items").upstream().budget().queued() == 1);

                joiner.dispose();
                queued.dispose();
                leader.cancel(true);
                assertThat(completes ? result.complete("late") || result.isCancelled() : result.cancel(true))
                        .isTrue();

                await("call " + key)
                        .atMost(Duration.ofSeconds(5))
                        .until(() -> node.engine("items").flights() == 0
                                && node.engine("items").upstream().budget().running() == 0);
            }
        }
        assertThat(items.find(0)).isEqualTo("0:v1");
    }

    @Test
    void callersOfRetrieveShareOneLoader() {
        List<Node> nodes = pair(adopting(kind));
        database.takes(Duration.ofMillis(300));

        List<String> values = results(callers(
                20,
                i -> own(nodes.get(i % 2))
                        .retrieve(1, () -> CompletableFuture.supplyAsync(() -> database.read(1)))
                        .join()));

        assertThat(values).containsOnly("1:v1");
        assertThat(items(nodes.get(0)).find(1)).isEqualTo("1:v1");
        assertThat(database.loads()).isOne();
    }
}
