package io.stampede.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.stampede.StampedeSafe;
import io.stampede.core.budget.Budget.Priority;
import io.stampede.core.concurrent.Time;
import io.stampede.core.concurrent.WaitStrategy;
import io.stampede.core.store.Address;
import io.stampede.core.store.Backend.ConnectionState;
import io.stampede.core.store.Store;
import io.stampede.fixture.Database;
import io.stampede.fixture.Gate;
import io.stampede.fixture.Node;
import io.stampede.fixture.Products;
import io.stampede.testing.RedisProxy;
import io.stampede.testing.RedisServer;
import io.stampede.testing.Slowest;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration;

/** Commands that reach Redis long after they were made. */
@Slowest
class LateCommandTest extends FaultTest {

    private final RedisServer redis = ownRedis();

    /** The node is stopped before its commands land, so that nothing of its own can tidy up after them. */
    /** The node gives its connection up at the second failed heartbeat, which is before this put's deadline. */
    @Test
    void aPutThatWasCutShortDoesNotUndoALaterEviction() {
        RedisServer server = ownRedis();
        RedisProxy link = closing(new RedisProxy(server));
        Node other = products(server.properties()).properties(NO_COPIES).start();
        Node putter = products(link.properties())
                .properties(NO_COPIES, "stampede.redis.timeout=1s")
                .start();
        putter.cache("products").put(1, "early");
        link.holdAll();
        Database.pause(Duration.ofMillis(1300));

        putter.cache("products").put(1, "late");
        update(other, 1);
        link.mend();

        await("the node is back").until(() -> {
            assertThat(find(other, 1)).isEqualTo("1:v2");
            return putter.redis().state() == ConnectionState.UP;
        });
    }

    @Test
    void latePutsAndPermitsDoNothing() {
        RedisProxy network = closing(new RedisProxy(redis));
        Node slow = products(network.properties())
                .properties(budget("rate=100/1h"))
                .properties(IMPATIENT)
                .start();
        Node other = products(redis.properties()).properties(NO_COPIES).start();
        assertSharing(List.of(slow));
        slow.cache("products").put(9, "warms the scripts");
        String quota = redis.cli("ZCARD", key("u:db:quota"));
        find(other, 1);
        network.holdAll();

        Caller<Boolean> permit = call(() -> {
            slow.engine("products")
                    .upstream()
                    .budget()
                    .acquire(Priority.SPARE, 0)
                    .join()
                    .ifPresent(granted -> granted.release());
            return true;
        });
        slow.cache("products").put(1, "late");
        permit.get();
        awaitState(ConnectionState.DOWN, List.of(slow));
        slow.context().close();
        update(other, 1);
        Database.pause(Duration.ofMillis(700));
        network.mend();

        await("the commands have landed")
                .until(() -> redis.cli("HGET", key("nodes"), "seq").equals("4"));
        assertThat(find(other, 1)).isEqualTo("1:v2");
        assertThat(redis.cli("ZCARD", key("u:db:quota"))).isEqualTo(quota);
    }

    @Test
    void aLateClaimTakesNoLease() {
        Node node = products(redis.properties())
                .properties(IMPATIENT, "stampede.defaults.lease.duration=1m")
                .start();
        find(node, 9);
        redis.freeze();
        claim(node, 1);
        redis.thaw();
        awaitState(ConnectionState.UP, List.of(node));

        assertThat(redis.cli("EXISTS", entry(1))).isEqualTo("0");
    }

    /** Through the store, since a call would give up on Redis at its read. */
    private static void claim(Node node, long id) {
        Store store = node.engine("products").typedCaches().get(0).store();
        Store.Ticket ticket = Store.Ticket.random(new Address(id, List.of()));
        store.admit(List.of(new Store.Claim(ticket, null, Store.Need.COLD, null, true, 0)), WaitStrategy.BLOCKING)
                .join();
        store.abandon(List.of(ticket), 0).join();
    }

    @Test
    void aLateWriteDoesNotUndoAnEviction() {
        RedisProxy network = closing(new RedisProxy(redis));
        Node slow =
                products(network.properties()).properties(IMPATIENT, NO_COPIES).start();
        Node other = products(redis.properties()).properties(NO_COPIES).start();
        find(other, 9);
        Gate load = database.holdNext();
        Caller<String> caller = call(() -> find(slow, 1));
        load.awaitArrival();
        network.holdAll();
        load.open();
        assertThat(caller.get()).isEqualTo("1:v1");

        update(other, 1);
        network.mend();
        awaitState(ConnectionState.UP, List.of(slow));

        assertThat(find(other, 1)).isEqualTo("1:v2");
        assertThat(find(slow, 1)).isEqualTo("1:v2");
    }

    @Test
    void aPauseOfTheNodeIsNotBlamedOnRedis() {
        NodeClock clock = new NodeClock(Duration.ZERO);
        Node node = app(Products.class)
                .autoConfigured(DataRedisAutoConfiguration.class)
                .onRedis(redis.properties())
                .bean(Time.class, clock)
                .properties(IMPATIENT)
                .properties(budget("queue=100"))
                .start();
        database.takes(Duration.ofMillis(1));
        Logs logs = closing(new Logs());

        try (Traffic ignored = new Traffic(List.of(node), 8)) {
            for (int i = 1; i <= 2; i++) {
                int loads = database.loads();
                await("the node is busy").until(() -> database.loads() > loads + 20);
                clock.pause();
                Database.pause(Duration.ofSeconds(1));
                clock.resume();
            }
        }

        assertSharing(List.of(node));
        assertThat(node.redis().state()).isEqualTo(ConnectionState.UP);
        assertThat(logs.lines()).isEmpty();
    }

    @Test
    void aCallerDoesNotJoinALoadWhoseValueHasExpiredOnItsWayToRedis() {
        Node node = app(SlowToJudge.class)
                .onRedis(redis.properties())
                .properties(PATIENT)
                .start();
        SlowToJudge service = node.bean(SlowToJudge.class);
        Caller<String> leader = call(() -> service.find(1));
        service.gate().awaitArrival();
        database.write(1L);
        Database.pause(Duration.ofMillis(150));

        Caller<String> late = call(() -> service.find(1)).awaitWaiting();
        service.gate().open();

        assertThat(leader.get()).isEqualTo("1:v1");
        assertThat(late.get()).isEqualTo("1:v2");
    }

    /** Stalls between the end of a load and its write. */
    public static class SlowToJudge {
        private final Database database;
        private final Gate gate = new Gate();

        SlowToJudge(Database database) {
            this.database = database;
        }

        @StampedeSafe(ttl = "100ms", unless = "@slowToJudge.stalls()")
        public String find(long id) {
            return database.read(id);
        }

        public boolean stalls() {
            gate.pass();
            return false;
        }

        public Gate gate() {
            return gate;
        }
    }
}
