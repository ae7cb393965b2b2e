package io.stampede.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.stampede.core.concurrent.Time;
import io.stampede.core.store.Backend.ConnectionState;
import io.stampede.fixture.Gate;
import io.stampede.fixture.Node;
import io.stampede.testing.RedisProxy;
import io.stampede.testing.RedisServer;
import io.stampede.testing.Slowest;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Failovers that are too quick to be an outage. Each node has a network of its own, so a test decides who arrives first. */
@Slowest
class FailoverTest extends FaultTest {

    private final RedisServer primary = ownRedis();
    private final RedisServer replica = closing(primary.startReplica());
    private final RedisProxy writersNetwork = closing(new RedisProxy(primary));
    private final Heartbeats heartbeats = new Heartbeats(primary, key("nodes"));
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

    private void awaitDoubtOrItsEnd() {
        await("a heartbeat reaches the new primary")
                .until(() -> !replica.cli("HGET", key("nodes"), "verified").isBlank());
    }

    /** The writer evicts product 1 too late for the replica, and cannot reach that to repeat the eviction. */
    private void loseEvictionInFailover(Node writer) {
        promoteReplica();
        update(writer, 1);
        writersNetwork.holdAll();
        leavePrimary();
    }

    /** The replica has all of the reader's own writes, and the reader has heard nothing of the eviction. */
    @Test
    void aNodeThatKnowsOfNoLossStillReadsNoEvictedValue() {
        Node writer = products(writersNetwork.properties()).start();
        Node reader =
                products(readersNetwork.properties()).properties(NO_COPIES).start();
        find(reader, 1);
        readersNetwork.holdAll();
        loseEvictionInFailover(writer);

        readersNetwork.mend();
        awaitDoubtOrItsEnd();

        assertThat(find(reader, 1)).isEqualTo("1:v2");
    }

    @ParameterizedTest
    @ValueSource(strings = {"lettuce", "jedis"})
    void aNodeThatJoinsAfterTheFailoverReadsNoEvictedValue(String client) {
        Node writer = products(writersNetwork.properties()).start();
        find(writer, 1);
        loseEvictionInFailover(writer);

        Node late = products(replica.properties()).properties(client(client)).start();

        assertThat(find(late, 1)).isEqualTo("1:v2");
        writersNetwork.mend();
        awaitState(ConnectionState.UP, List.of(writer, late));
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
        loseEvictionInFailover(writer);
        readersNetwork.mend();
        awaitDoubtOrItsEnd();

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
        awaitDoubtOrItsEnd();

        assertThat(find(nodes.get(1), 1)).isEqualTo("1:v1");

        assertThat(loadsOf(1)).isOne();
        assertThat(nodes).allMatch(node -> node.redis().outages() == 0);
        assertSharing(nodes);
    }

    /** The eviction has returned because the reader's lease ran out, and its message is lost with the old primary. */
    @ParameterizedTest
    @ValueSource(strings = {"LEASE", "LOCAL"})
    void aCopyGetsNoNewLeaseFromAServerThatMayLackItsEviction(String mode) {
        String inMode = "stampede.defaults.mode=" + mode;
        Node writer = products(writersNetwork.properties()).properties(inMode).start();
        Node reader = products(readersNetwork.properties()).properties(inMode).start();
        awaitCopies(List.of(reader));
        find(reader, 1);
        readersNetwork.holdAll();
        loseEvictionInFailover(writer);
        readersNetwork.cut();

        readersNetwork.mend();
        awaitDoubtOrItsEnd();

        await().during(Duration.ofMillis(1500)).until(() -> {
            assertThat(find(reader, 1)).isEqualTo("1:v2");
            return true;
        });
    }

    @Test
    void aNodeThatLeavesBeforeItHasRepeatedItsEvictionsCountsAsLost() {
        NodeClock clock = new NodeClock(Duration.ZERO);
        Node writer =
                products(writersNetwork.properties()).bean(Time.class, clock).start();
        find(writer, 1);
        promoteReplica();
        update(writer, 1);
        heartbeats.makeIdle(writer, clock);
        writersNetwork.holdSubscriptions();
        leavePrimary();
        await("it is connected again")
                .until(() -> replica.cli("CLIENT", "LIST").lines().count() > 2);

        writer.context().close();

        Node late = products(replica.properties()).start();
        awaitState(ConnectionState.UP, List.of(late));
        assertThat(find(late, 1)).isEqualTo("1:v2");
    }

    @Test
    void aNewPrimaryWhoseClockIsBehindStillWaitsForTheNodes() {
        Node writer = products(writersNetwork.properties()).start();
        find(writer, 1);
        loseEvictionInFailover(writer);
        long ahead = ChronoUnit.MICROS.between(Instant.EPOCH, Instant.now().plusSeconds(60));
        replica.cli("HSET", key("nodes"), "w:" + writer.redis().node(), ahead + " " + ahead);

        assertThat(find(products(replica.properties()).start(), 1)).isEqualTo("1:v2");
    }

    /** It is not subscribed when the new primary asks for heartbeats. */
    @Test
    void anIdleNodeComesToANewPrimaryWithoutWaitingForItsTurn() {
        NodeClock clock = new NodeClock(Duration.ZERO);
        Node idle =
                products(writersNetwork.properties()).bean(Time.class, clock).start();
        Node busy = products(readersNetwork.properties())
                .properties(NO_COPIES, "stampede.redis.timeout=1s")
                .start();
        find(busy, 1);
        heartbeats.makeIdle(idle, clock);
        writersNetwork.holdAll();
        promoteReplica();
        leavePrimary();
        awaitDoubtOrItsEnd();

        writersNetwork.mend();

        assertThat(find(busy, 1)).isEqualTo("1:v1");
        assertThat(loadsOf(1)).isOne();
    }

    /** An address can lead to the new primary while an open connection stays with the old one, which is a replica now. */
    @Test
    void aConnectionThatIsLeftOnTheOldPrimaryIsReplaced() {
        Node node = products(readersNetwork.properties())
                .properties(NO_COPIES, IMPATIENT)
                .start();
        find(node, 1);
        String heartbeats = await("only the heartbeats' connection has been used lately")
                .until(
                        () -> primary.cli("CLIENT", "LIST")
                                .lines()
                                .filter(client -> client.contains(" idle=0 ") && client.contains("cmd=eval"))
                                .toList(),
                        clients -> clients.size() == 1)
                .get(0);
        promoteReplica();
        readersNetwork.redirect(replica);
        primary.cli("CLIENT", "KILL", "ID", heartbeats.substring("id=".length(), heartbeats.indexOf(' ')));
        awaitDoubtOrItsEnd();

        primary.cli("REPLICAOF", "127.0.0.1", "" + replica.port());
        await("the old primary has lost its mark")
                .atMost(Duration.ofSeconds(20))
                .until(() -> primary.cli("HGET", key("nodes"), "verified").isBlank());

        await("reads hit again").until(() -> {
            long before = loadsOf(1);
            find(node, 1);
            return loadsOf(1) == before;
        });
    }
}
