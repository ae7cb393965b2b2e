package io.stampede.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.stampede.fixture.Gate;
import io.stampede.fixture.Node;
import io.stampede.store.Backend.State;
import io.stampede.testing.RedisProxy;
import io.stampede.testing.RedisServer;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Failovers that are too quick to be an outage. Each node has a network of its own, so a test decides who arrives first. */
class FailoverTest extends FaultTest {

    private final RedisServer primary = ownRedis();
    private final RedisServer replica = closing(primary.startReplica());
    private final RedisProxy writersNetwork = closing(new RedisProxy(primary));
    private final RedisProxy readersNetwork = closing(new RedisProxy(primary));

    @AfterEach
    void mendNetworks() {
        writersNetwork.mend();
        readersNetwork.mend();
    }

    private void promoteReplica() {
        assertThat(primary.cli("SET", "marker", "1")).isEqualTo("OK");
        await("the replica has caught up")
                .until(() -> replica.cli("GET", "marker").equals("1"));
        replica.cli("REPLICAOF", "NO", "ONE");
    }

    private void leavePrimary() {
        writersNetwork.redirect(replica);
        readersNetwork.redirect(replica);
        primary.kill();
    }

    /** The replica has all of the reader's own writes, and the reader has heard nothing of the eviction. */
    @Test
    void aNodeThatKnowsOfNoLossStillReadsNoEvictedValue() {
        Node writer = products(writersNetwork.properties()).start();
        Node reader =
                products(readersNetwork.properties()).properties(NO_COPIES).start();
        find(reader, 1);
        readersNetwork.holdAll();
        promoteReplica();
        update(writer, 1);
        writersNetwork.holdAll();
        leavePrimary();

        readersNetwork.mend();
        await("the reader is connected")
                .until(() -> replica.cli("INFO", "commandstats").contains("cmdstat_eval"));

        assertThat(find(reader, 1)).isEqualTo("1:v2");
    }

    @ParameterizedTest
    @ValueSource(strings = {"lettuce", "jedis"})
    void aNodeThatJoinsAfterTheFailoverReadsNoEvictedValue(String client) {
        Node writer = products(writersNetwork.properties()).start();
        find(writer, 1);
        promoteReplica();
        update(writer, 1);
        writersNetwork.holdAll();
        leavePrimary();

        Node late = products(replica.properties()).properties(client(client)).start();

        assertThat(find(late, 1)).isEqualTo("1:v2");
        writersNetwork.mend();
        awaitState(State.UP, List.of(writer, late));
        assertThat(find(late, 1)).isEqualTo("1:v2");
    }

    /** The replica still has the ticket that the eviction removed. */
    @Test
    void aLoadFromBeforeALostEvictionIsNotStored() {
        Node writer = products(writersNetwork.properties()).start();
        Node reader =
                products(readersNetwork.properties()).properties(NO_COPIES).start();
        Gate load = database.holdNext();
        Caller<String> early = call(() -> find(reader, 1));
        await().until(() -> database.running() == 1);
        readersNetwork.holdAll();
        promoteReplica();
        update(writer, 1);
        writersNetwork.holdAll();
        leavePrimary();
        readersNetwork.mend();
        await("the reader is connected")
                .until(() -> replica.cli("INFO", "commandstats").contains("cmdstat_eval"));

        load.open();

        assertThat(early.get()).isEqualTo("1:v1");
        assertThat(replica.cli("HKEYS", entry(1))).doesNotContain("v1:");
        assertThat(find(reader, 1)).isEqualTo("1:v2");
    }

    @Test
    void aFailoverThatLosesNothingCostsNoLoad() {
        List<Node> nodes = List.of(
                products(writersNetwork.properties()).start(),
                products(readersNetwork.properties()).properties(NO_COPIES).start());
        find(nodes.get(0), 1);
        writersNetwork.holdAll();
        readersNetwork.holdAll();
        promoteReplica();
        leavePrimary();
        mendNetworks();
        await("a node is connected")
                .until(() -> replica.cli("INFO", "commandstats").contains("cmdstat_eval"));

        assertThat(find(nodes.get(1), 1)).isEqualTo("1:v1");

        assertThat(loadsOf(1)).isOne();
        assertThat(nodes).allMatch(node -> node.redis().outages() == 0);
        assertSharing(nodes);
    }
}
