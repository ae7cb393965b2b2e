package io.stampede.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.stampede.core.store.Backend.ConnectionState;
import io.stampede.fixture.App;
import io.stampede.fixture.Database;
import io.stampede.fixture.Gate;
import io.stampede.fixture.Node;
import io.stampede.redis.protocol.KeyLayout;
import io.stampede.testing.RedisCluster;
import io.stampede.testing.RedisServer;
import io.stampede.testing.SlotMove;
import io.stampede.testing.Slowest;
import java.time.Duration;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/** A cluster moves the first partition's slot, which also holds the key counts and the automatic limits. */
@Slowest
class ReshardTest extends FaultTest {

    private static final int SLOT = 247;

    private static RedisCluster cluster;

    private final KeyLayout layout = new KeyLayout(prefix, true);
    private final Iterator<Long> idsInSlot = LongStream.iterate(0, id -> id + 1)
            .filter(id -> layout.entry("products", id).partition() == 0)
            .iterator();

    @BeforeAll
    static void startCluster() {
        cluster = RedisCluster.start();
    }

    @AfterAll
    static void stopCluster() {
        cluster.close();
    }

    /** One node of each client with a near cache, and one without. The clients have Spring Boot's default settings. */
    private List<Node> fleet(String... properties) {
        App app = products(cluster.properties()).properties(properties);
        return List.of(
                app.properties(client("lettuce")).start(),
                app.properties(client("jedis")).start(),
                app.properties(client("lettuce"), NO_COPIES).start());
    }

    @Test
    void everythingWorksAtEachStageOfAMove() {
        List<Node> nodes = fleet(
                "stampede.defaults.mode=LEASE", "stampede.defaults.upstream=db", "stampede.upstreams.db.concurrency=4");

        RedisServer from = cluster.primaries().get(0);
        RedisServer to = cluster.primaries().get(1);
        List<Predicate<String>> stages =
                List.of(key -> false, key -> key.contains(":e:") || key.endsWith(":nodes"), key -> true);

        for (Predicate<String> stage : stages) {
            long before = idsInSlot.next();
            nodes.forEach(node -> find(node, before));
            try (SlotMove move = cluster.beginMove(SLOT, from, to)) {
                move.move(stage);
                nodes.forEach(node -> assertThat(find(node, before)).endsWith(":v1"));
                assertThat(loadsOf(before))
                        .as("loads of an entry from before the move")
                        .isOne();
                assertEvictionsHold(nodes, before);
                assertEvictionsHold(nodes, idsInSlot.next());
                assertRunningLoadIsFenced(nodes);
                assertOldTransactionIsFenced(nodes);
            }
            RedisServer owner = to;
            to = from;
            from = owner;
        }
        cluster.beginMove(SLOT, from, to).close();

        assertThat(nodes).allMatch(node -> node.redis().outages() == 0);
    }

    /** Jedis's callers share one script, whose keys are then on the old server, the new one, or both. */
    @Test
    void callersWhoShareRoundTripsFollowAMove() {
        Node node = products(cluster.properties())
                .properties(client("jedis"), NO_COPIES)
                .start();
        RedisServer from = cluster.primaries().get(0);
        RedisServer to = cluster.primaries().get(1);
        List<Long> ids = LongStream.generate(idsInSlot::next).limit(30).boxed().toList();
        ids.forEach(id -> find(node, id));
        List<Predicate<String>> stages = List.of(key -> false, key -> key.hashCode() % 2 == 0, key -> true);

        try (SlotMove move = cluster.beginMove(SLOT, from, to)) {
            for (int stage = 0; stage < stages.size(); stage++) {
                move.move(stages.get(stage));
                int version = stage + 1;
                results(callers(ids.size(), caller -> {
                    long id = ids.get(caller);
                    assertThat(find(node, id)).isEqualTo(id + ":v" + version);
                    update(node, id);
                    return assertThat(find(node, id)).isEqualTo(id + ":v" + (version + 1));
                }));
            }
        }
        cluster.beginMove(SLOT, to, from).close();

        assertThat(database.loads()).isEqualTo(ids.size() * (stages.size() + 1));
        assertThat(node.redis().outages()).isZero();
    }

    /** Such a budget has two keys, so Redis cannot run its script while they are on different servers. */
    @Test
    void aBudgetWithARateFailsNoCallWhileItsKeysAreApart() {
        String upstream = LongStream.iterate(0, number -> number + 1)
                .mapToObj(number -> "db" + number)
                .filter(name -> layout.ledger(name).partition() == 0)
                .findFirst()
                .orElseThrow();
        List<Node> nodes =
                fleet("stampede.defaults.upstream=" + upstream, "stampede.upstreams." + upstream + ".rate=1000/1m");
        find(nodes.get(0), idsInSlot.next());
        RedisServer from = cluster.primaries().get(0);
        RedisServer to = cluster.primaries().get(1);

        try (SlotMove move = cluster.beginMove(SLOT, from, to)) {
            move.move(key -> key.endsWith(":quota"));
            assertEvictionsHold(nodes, idsInSlot.next());
        }
        cluster.beginMove(SLOT, to, from).close();
    }

    private void assertEvictionsHold(List<Node> nodes, long id) {
        nodes.forEach(node -> assertThat(find(node, id)).endsWith(":v1"));
        update(nodes.get(1), id);
        nodes.forEach(node -> assertThat(find(node, id)).endsWith(":v2"));
        database.write(id);
        nodes.get(0).cache("products").clear();
        nodes.forEach(node -> assertThat(find(node, id)).endsWith(":v3"));
        assertThat(loadsOf(id)).as("loads that the nodes share").isEqualTo(3);
        database.write(id);
        nodes.get(2).cache("products").put(id, id + ":v4");
        nodes.forEach(node -> assertThat(find(node, id)).endsWith(":v4"));
    }

    private void assertRunningLoadIsFenced(List<Node> nodes) {
        long id = idsInSlot.next();
        Gate load = database.holdNext();
        Caller<String> old = call(() -> find(nodes.get(0), id));
        load.awaitArrival();
        database.write(id);
        nodes.get(1).cache("products").clear();
        load.open();

        assertThat(old.get()).endsWith(":v1");
        nodes.forEach(node -> assertThat(find(node, id)).endsWith(":v2"));
    }

    private void assertOldTransactionIsFenced(List<Node> nodes) {
        long evicted = idsInSlot.next();
        long untouched = idsInSlot.next();
        TransactionTemplate transaction = new TransactionTemplate(nodes.get(0).bean(JdbcTransactionManager.class));
        transaction.setReadOnly(true);
        transaction.setIsolationLevel(TransactionTemplate.ISOLATION_REPEATABLE_READ);
        // The node's estimate of Redis's clock may lag, and would then date the transaction before the last clear().
        Database.pause(Duration.ofMillis(200));

        transaction.executeWithoutResult(status -> {
            call(() -> {
                        update(nodes.get(1), evicted);
                        return true;
                    })
                    .get();
            find(nodes.get(0), evicted);
            find(nodes.get(0), untouched);
        });

        assertThat(nodes.get(2).cache("products").contains(evicted)).isFalse();
        assertThat(nodes.get(2).cache("products").contains(untouched)).isTrue();
    }

    @Override
    App products(String... connection) {
        return super.products(connection)
                .prepared(context -> context.registerBean(
                        JdbcTransactionManager.class,
                        () -> new JdbcTransactionManager(new DriverManagerDataSource("jdbc:h2:mem:"))));
    }

    @Test
    void aShardIsAddedAndRemovedUnderTraffic() {
        List<Node> nodes = fleet();
        List<Long> ids =
                LongStream.range(0, 3000).mapToObj(unused -> idsInSlot.next()).toList();
        ids.forEach(id -> find(nodes.get(0), id));
        RedisServer first = cluster.primaries().get(0);
        RedisServer added = cluster.addShard();

        underTraffic(nodes, ids, added, () -> cluster.reshard(first, added, SLOT + 1));
        assertThat(keysInSlot(first)).isZero();
        underTraffic(nodes, ids, first, () -> {
            cluster.reshard(added, first, SLOT + 1);
            cluster.removeShard(added);
        });

        awaitState(ConnectionState.UP, nodes);
        awaitCopies(nodes.subList(0, 2));
        assertSharing(nodes);
        assertThat(nodes).allMatch(node -> node.redis().outages() == 0);
    }

    private static long keysInSlot(RedisServer server) {
        return Long.parseLong(server.cli("CLUSTER", "COUNTKEYSINSLOT", "" + SLOT));
    }

    /** Reads and evicts on every node during the change, and clears the cache once keys have begun to arrive. */
    private void underTraffic(List<Node> nodes, List<Long> ids, RedisServer receiver, Runnable change) {
        Map<Long, Integer> oldestAllowed = new ConcurrentHashMap<>();
        AtomicBoolean over = new AtomicBoolean();
        AtomicLong reads = new AtomicLong();
        List<Long> hot = ids.subList(0, 100);
        List<Caller<Boolean>> readers = callers(nodes.size(), i -> {
            while (!over.get()) {
                assertNotEvicted(nodes.get(i), hot.get((int) (reads.incrementAndGet() % hot.size())), oldestAllowed);
                Database.pause(Duration.ofMillis(1));
            }
            return true;
        });
        Caller<Boolean> writer = call(() -> {
            for (int i = 0; !over.get(); i++) {
                long id = hot.get(i % hot.size());
                int version = version(database.read(id)) + 1;
                update(nodes.get(i % nodes.size()), id);
                oldestAllowed.merge(id, version, Math::max);
                Database.pause(Duration.ofMillis(5));
            }
            return true;
        });
        try {
            Caller<Boolean> changed = call(() -> {
                change.run();
                return true;
            });
            await("keys arrive")
                    .atMost(Duration.ofSeconds(60))
                    .until(() -> changed.isDone() || keysInSlot(receiver) > 0);
            Map<Long, Integer> written = new HashMap<>();
            for (long id : ids.subList(50, 300)) {
                database.write(id);
                written.put(id, version(database.read(id)));
            }
            nodes.get(0).cache("products").clear();
            // The writer may have changed a hot row again, which this clear() covers too.
            written.forEach((id, version) -> oldestAllowed.merge(id, version, Math::max));
            ids.subList(50, 300)
                    .forEach(id -> assertNotEvicted(nodes.get((int) (id % nodes.size())), id, oldestAllowed));
            changed.get();
        } finally {
            over.set(true);
        }
        writer.get();
        results(readers);
        System.out.println("Reads during the change: " + reads);
    }

    private static void assertNotEvicted(Node node, long id, Map<Long, Integer> oldestAllowed) {
        int oldest = oldestAllowed.getOrDefault(id, 1);
        assertThat(version(find(node, id))).as("the version of %d", id).isGreaterThanOrEqualTo(oldest);
    }

    private static int version(String row) {
        return Integer.parseInt(row.substring(row.indexOf('v') + 1));
    }
}
