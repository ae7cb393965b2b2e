package io.stampede.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.stampede.fixture.Gate;
import io.stampede.fixture.Node;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The holder of a lease is another process, which dies or stalls. */
class DeadHolderTest extends FaultTest {

    private Holder holder;
    private List<Node> nodes;

    @BeforeEach
    void start() throws IOException {
        List<String> properties = new ArrayList<>(List.of(sharedRedis().properties()));
        properties.addAll(List.of(budget("queue=100")));
        properties.addAll(List.of(
                PATIENT,
                "spring.application.name=" + prefix,
                "stampede.defaults.refresh=CALLER",
                "stampede.defaults.stale-while-revalidate=1h"));
        holder = closing(new Holder(properties));
        nodes = products(properties.toArray(String[]::new)).start(2);
        holder.awaitStart();
    }

    @Test
    void aKilledHolderCostsColdCallersOneLoadAndOthersNothing() throws IOException {
        find(nodes.get(0), 1);
        nodes.get(0).cache("products").expire(1);
        for (long id = 1; id <= 4; id++) {
            holder.load(id);
        }
        Gate loads = database.holdAll();
        List<Caller<String>> cold = callers(10, i -> find(nodes.get(i % 2), 2));
        cold.forEach(Caller::awaitWaiting);
        await("the living holder keeps its lease")
                .during(Duration.ofMillis(1200))
                .until(() -> database.loads() == 1);

        holder.signal("KILL");

        assertThat(results(callers(10, i -> find(nodes.get(i % 2), 1)))).containsOnly("1:v1");
        List<Caller<String>> others = callers(3, i -> find(nodes.get(i % 2), 10 + i));
        await("all its permits come back").until(() -> database.running() == 4);
        loads.open();
        assertThat(results(cold)).containsOnly("2:v1");
        assertThat(results(others)).containsExactly("10:v1", "11:v1", "12:v1");
        assertThat(loadsOf(2)).isOne();
    }

    @Test
    void aHolderPausedPastItsLeaseHasItsWriteRefused() throws IOException {
        holder.load(1);
        holder.signal("STOP");

        assertThat(find(nodes.get(0), 1)).isEqualTo("1:v1");
        holder.signal("CONT");

        assertThat(holder.finish()).isOne();
        assertThat(find(nodes.get(1), 1)).isEqualTo("1:v1");
        assertThat(database.loads()).isOne();
    }
}
