package io.stampede.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.stampede.UpstreamBusyException;
import io.stampede.core.budget.Budget;
import io.stampede.core.budget.Budget.Priority;
import io.stampede.core.store.Backend.ConnectionState;
import io.stampede.fixture.Gate;
import io.stampede.fixture.Node;
import io.stampede.testing.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Two nodes and an upstream that takes four loads at a time. */
class BudgetFaultTest extends FaultTest {

    private final RedisServer redis = ownRedis();

    private List<Node> fleet(String limit, String... properties) {
        List<Node> nodes = products(redis.properties())
                .properties(budget(limit))
                .properties(properties)
                .start(2);
        awaitFleetOf(nodes);
        return nodes;
    }

    private static int queued(List<Node> nodes) {
        return nodes.stream()
                .mapToInt(node -> node.engine("products").upstream().budget().queued())
                .sum();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void inAnOutageEachNodeKeepsToItsShare(boolean frozen) {
        List<Node> nodes = fleet("queue=100", IMPATIENT);
        (frozen ? (Runnable) redis::freeze : (Runnable) redis::kill).run();
        Gate loads = database.holdAll();

        List<Caller<String>> callers = callers(20, i -> find(nodes.get(i % 2), i));
        await("the rest queue").until(() -> queued(nodes) == 16 && database.running() == 4);
        assertThat(nodes)
                .allMatch(node -> node.engine("products").upstream().budget().running() == 2);
        (frozen ? (Runnable) redis::thaw : (Runnable) redis::restart).run();
        awaitState(ConnectionState.UP, nodes);
        database.takes(Duration.ofMillis(10));
        loads.open();

        assertThat(results(callers)).hasSize(20);
        assertThat(database.peak()).isEqualTo(4);
        assertThat(database.loads()).isEqualTo(20);
    }

    @Test
    void aFlushFreesNoPermitThatIsInUse() {
        List<Node> nodes = fleet("queue=100");
        Gate loads = database.holdAll();
        List<Caller<String>> first = callers(4, i -> find(nodes.get(0), i));
        await("one node uses the whole budget").until(() -> database.running() == 4);
        List<Caller<String>> second = callers(4, i -> find(nodes.get(1), 10 + i));
        await("the other queues").until(() -> queued(nodes) == 4);

        redis.cli("FLUSHALL");

        await("the budget holds").during(Duration.ofMillis(800)).until(() -> database.loads() == 4);
        loads.open();
        assertThat(results(first)).hasSameSizeAs(results(second));
        assertThat(database.peak()).isEqualTo(4);
    }

    @Test
    void theQuotaHoldsThroughAFlushAnOutageAndARestart() {
        List<Node> nodes = fleet("rate=10/1h", IMPATIENT, "stampede.defaults.max-wait=700ms");
        assertThat(served(nodes, 0, 4)).isEqualTo(4);

        redis.cli("FLUSHALL");
        await("both nodes have reported again")
                .until(() -> redis.cli("ZCARD", key("u:db:quota")).equals("5"));
        redis.kill();
        awaitState(ConnectionState.DOWN, nodes);
        assertThat(served(nodes, 100, 20)).isEqualTo(6);

        redis.restart();
        awaitState(ConnectionState.UP, nodes);
        assertThat(served(nodes, 200, 20)).isZero();
        assertThat(database.loads()).isEqualTo(10);
    }

    @Test
    void aLoadThatQueuedThroughAClearRevivesNoEntry() {
        Node node = products(redis.properties())
                .properties(NO_COPIES)
                .properties(budget("queue=100"))
                .start();
        Budget budget = node.engine("products").upstream().budget();
        List<Budget.Permit> permits = Stream.generate(
                        () -> budget.acquire(Priority.CALLER, 0).join().orElseThrow())
                .limit(4)
                .toList();
        Caller<String> queued = call(() -> find(node, 1)).awaitWaiting();
        node.cache("products").put(2, "cleared");
        node.cache("products").clear();

        permits.forEach(Budget.Permit::release);

        assertThat(queued.get()).isEqualTo("1:v1");
        assertThat(find(node, 2)).isEqualTo("2:v1");
    }

    @Test
    void aFlushJustBeforeAnOutageDoesNotEnlargeTheShares() {
        List<Node> nodes = fleet("queue=100");

        for (int i = 0; i < 3; i++) {
            redis.cli("FLUSHALL");
            await("each node still counts both")
                    .during(Duration.ofMillis(300))
                    .atMost(Duration.ofSeconds(2))
                    .until(() -> {
                        assertThat(nodes).allMatch(node -> node.redis().nodes() == 2);
                        return true;
                    });
        }
    }

    private static int served(List<Node> nodes, int firstKey, int keys) {
        List<Throwable> failures = callers(keys, i -> find(nodes.get(i % 2), firstKey + i)).stream()
                .map(Caller::failure)
                .filter(Objects::nonNull)
                .toList();
        assertThat(failures).allMatch(UpstreamBusyException.class::isInstance);
        return keys - failures.size();
    }
}
