package io.stampede.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.lettuce.core.resource.ClientResources;
import io.stampede.core.store.Backend.ConnectionState;
import io.stampede.fixture.App;
import io.stampede.fixture.Gate;
import io.stampede.fixture.Node;
import io.stampede.testing.RedisCluster;
import io.stampede.testing.RedisSentinel;
import io.stampede.testing.RedisServer;
import io.stampede.testing.Slowest;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisConfiguration.WithAuthentication;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.RedisStaticMasterReplicaConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration.LettuceClientConfigurationBuilder;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/** Everything works on every kind of Redis, with either client. */
@Slowest
class TopologyTest extends FaultTest {

    private static final String PREFERS_REPLICAS = "spring.data.redis.lettuce.read-from=replica-preferred";

    private static final String FIELD_IS_GONE = "WARN Stampede cannot read";

    private static RedisCluster cluster;

    @BeforeAll
    static void startCluster() {
        cluster = RedisCluster.start();
    }

    @AfterAll
    static void stopCluster() {
        cluster.close();
    }

    private App shop(String... connection) {
        return products(connection)
                .with(Catalogue.class)
                .properties(budget("rate=1000/1m"))
                .properties("stampede.redis.key-prefix={" + prefix + "}{}");
    }

    @ParameterizedTest
    @ValueSource(strings = {"lettuce", "jedis"})
    void standalone(String client) {
        assertEverythingWorks(shop(sharedRedis().properties())
                .properties(client(client), "spring.data.redis.database=3")
                .start(2));
    }

    @ParameterizedTest
    @ValueSource(strings = {"lettuce", "jedis"})
    void cluster(String client) {
        List<Node> nodes = shop(cluster.properties()).properties(client(client)).start(2);
        cluster.primaries().forEach(primary -> primary.cli("SCRIPT", "FLUSH"));

        assertEverythingWorks(nodes);

        assertThat(cluster.primaries())
                .allMatch(primary -> primary.cli("KEYS", "*" + prefix + "*:e:*").contains(prefix));
    }

    @ParameterizedTest
    @ValueSource(strings = {"lettuce", "jedis"})
    void aClusterWithAFrozenPrimaryFailsNoCall(String client) {
        List<Node> nodes = products(cluster.properties())
                .properties(client(client), IMPATIENT)
                .start(2);
        RedisServer primary = cluster.primaries().get(1);
        Logs logs = closing(new Logs());

        try (Traffic ignored = new Traffic(nodes, 2)) {
            primary.freeze();
            try {
                awaitState(ConnectionState.PARTIAL, nodes);
            } finally {
                primary.thaw();
            }
            awaitState(ConnectionState.UP, nodes);
        }

        assertSharing(nodes);
        assertThat(logs.lines()).as("the client's slots can be refreshed").doesNotContain(FIELD_IS_GONE);
    }

    /** One node of each client, so that they share a failover. */
    @Test
    void aSentinelFailoverFailsNoCallAndKeepsTheEntries() {
        RedisSentinel sentinel = closing(RedisSentinel.start());
        App app = shop(sentinel.properties()).properties(IMPATIENT);
        List<Node> nodes = List.of(
                app.properties(client("lettuce")).start(),
                app.properties(client("jedis")).start());
        assertEverythingWorks(nodes);
        find(nodes.get(0), 50);
        find(nodes.get(0), 51);
        sentinel.primary().cli("SET", "marker", "1");
        await("the replica has caught up")
                .until(() -> sentinel.replica().cli("GET", "marker").equals("1"));

        try (Traffic ignored = new Traffic(nodes, 2)) {
            sentinel.failOver();
            update(nodes.get(0), 51);
            await("both nodes use the new primary")
                    .until(() -> nodes.stream().allMatch(node -> node.redis().outages() == 1));
            awaitState(ConnectionState.UP, nodes);
        }

        assertThat(find(nodes.get(1), 50)).isEqualTo("50:v1");
        assertThat(loadsOf(50)).isOne();
        assertThat(find(nodes.get(1), 51)).isEqualTo("51:v2");
        assertSharing(nodes);
        awaitCopies(nodes);
    }

    /** Jedis moves to the new primary when Sentinel announces it, while Lettuce by itself would stay on the old one. */
    @Test
    void aPlannedSentinelFailoverDoesNotSplitTheFleet() {
        RedisSentinel sentinel = closing(RedisSentinel.start());
        App app = products(sentinel.properties());
        List<Node> nodes = List.of(
                app.properties(client("lettuce")).start(),
                app.properties(client("jedis")).start());
        nodes.forEach(node -> find(node, 1));

        sentinel.switchOver();
        await("no node is left on the old primary")
                .atMost(Duration.ofSeconds(5))
                .until(() -> !sentinel.primary().cli("CLIENT", "LIST").contains("cmd=eval"));
        update(nodes.get(0), 1);

        assertThat(find(nodes.get(1), 1)).isEqualTo("1:v2");
        awaitState(ConnectionState.UP, nodes);
        assertSharing(nodes);
        nodes.get(1).context().close();
        nodes.get(0).context().stop();
        await("a node that has stopped holds no connection to Sentinel").until(() -> sentinel.clients() == 0);
    }

    @Test
    void anOldPrimaryThatRestartsAsOneIsPassedOverInAStaticList() {
        RedisServer primary = ownRedis();
        RedisServer replica = closing(primary.startReplica());
        App app = products("spring.data.redis.masterreplica.nodes=" + primary.address() + "," + replica.address());
        Node running = app.properties(IMPATIENT).start();
        find(running, 1);
        await().until(() -> replica.cli("EXISTS", entry(1)).equals("1"));
        primary.kill();
        replica.cli("REPLICAOF", "NO", "ONE");
        await().until(() -> running.redis().outages() == 1);
        awaitState(ConnectionState.UP, List.of(running));
        primary.restart();
        Logs logs = closing(new Logs());

        Node restarted = app.start();

        assertSharing(List.of(running, restarted));
        assertThat(primary.cli("DBSIZE")).isEqualTo("0");
        assertThat(logs.lines()).contains("WARN Several servers of");
    }

    @Test
    void replicasOfASentinelRunNoScripts() {
        RedisSentinel sentinel = closing(RedisSentinel.start());

        assertStaysOff(sentinel.replica(), sentinel.properties());
    }

    @Test
    void replicasOfAClusterRunNoScripts() {
        assertStaysOff(cluster.addReplica(cluster.primaries().get(0)), cluster.properties());
    }

    @Test
    void replicasOfAStaticListRunNoScripts() {
        RedisServer primary = ownRedis();
        RedisServer replica = closing(primary.startReplica());

        assertStaysOff(replica, "spring.data.redis.masterreplica.nodes=" + replica.address() + "," + primary.address());
    }

    @Test
    void aStaticListHasNearCopiesAndFollowsAFailover() {
        RedisServer primary = ownRedis();
        RedisServer replica = closing(primary.startReplica());
        List<Node> nodes = products(
                        "spring.data.redis.masterreplica.nodes=" + replica.address() + "," + primary.address())
                .properties(IMPATIENT, "spring.data.redis.database=3")
                .start(2);
        awaitCopies(nodes);
        assertSharing(nodes);

        primary.freeze();
        replica.cli("REPLICAOF", "NO", "ONE");
        await("both nodes leave the silent primary")
                .until(() -> nodes.stream().allMatch(node -> node.redis().outages() == 1));
        awaitState(ConnectionState.UP, nodes);

        awaitCopies(nodes);
        assertSharing(nodes);
        assertThat(replica.cli("-n", "3", "KEYS", "*:e:*")).contains(prefix);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aUserNeedsNoPassword(boolean inCluster) {
        List<RedisServer> servers = inCluster ? cluster.primaries() : List.of(ownRedis());
        String user = addUser("only", servers);
        String kind = inCluster ? "cluster" : "masterreplica";

        assertSharing(products(
                        "spring.data.redis." + kind + ".nodes=" + servers.get(0).address())
                .properties("spring.data.redis.username=" + user)
                .start(2));

        assertThat(scriptUsers(servers)).containsOnly(user);
    }

    /** As under {@code @RefreshScope}, the bean is a proxy, and a refresh destroys the factory behind it. */
    @ParameterizedTest
    @CsvSource({"cluster, false", "cluster, true", "single, false", "single, true", "list, true"})
    void aRefreshedConnectionFactoryIsFollowed(String kind, boolean sharesThreads) {
        List<RedisServer> servers = kind.equals("cluster") ? cluster.primaries() : List.of(ownRedis());
        AtomicReference<String> user = new AtomicReference<>(addUser("old", servers));
        String[] connection =
                kind.equals("cluster") ? cluster.properties() : servers.get(0).properties();
        Node node = products(connection)
                .prepared(context -> RefreshedFactory.register(context, () -> {
                    LettuceClientConfigurationBuilder settings = LettuceClientConfiguration.builder();
                    if (sharesThreads) {
                        settings.clientResources(context.getBean(ClientResources.class));
                    }
                    return new LettuceConnectionFactory(
                            configuration(kind, servers.get(0), user.get()), settings.build());
                }))
                .start();
        assertSharing(List.of(node));

        user.set(addUser("new", servers));
        RefreshedFactory.refresh(node.context());

        await().untilAsserted(() -> assertThat(scriptUsers(servers)).containsOnly(user.get()));
        awaitState(ConnectionState.UP, List.of(node));
        awaitCopies(List.of(node));
        assertSharing(List.of(node, products(connection).start()));
    }

    /** An opaque proxy has none of the factory's fields, which is how a release that has renamed them would look. */
    @Test
    void aFactoryWhoseFieldsCannotBeReadStillWorks() {
        RedisServer redis = ownRedis();
        LettuceConnectionFactory factory = new LettuceConnectionFactory("127.0.0.1", redis.port());
        factory.start();
        closing(factory::destroy);
        ProxyFactory proxy = new ProxyFactory(factory);
        proxy.setProxyTargetClass(true);
        proxy.setOpaque(true);
        Logs logs = closing(new Logs());

        assertSharing(products(redis.properties())
                .bean(RedisConnectionFactory.class, (RedisConnectionFactory) proxy.getProxy())
                .start(2));

        assertThat(logs.lines()).contains(FIELD_IS_GONE);
    }

    private static RedisConfiguration configuration(String kind, RedisServer server, String user) {
        RedisConfiguration configuration = switch (kind) {
            case "cluster" -> new RedisClusterConfiguration(List.of(server.address()));
            case "list" -> new RedisStaticMasterReplicaConfiguration("127.0.0.1", server.port());
            default -> new RedisStandaloneConfiguration("127.0.0.1", server.port());
        };
        ((WithAuthentication) configuration).setUsername(user);
        ((WithAuthentication) configuration).setPassword("any");
        return configuration;
    }

    private String addUser(String name, List<RedisServer> servers) {
        String user = prefix + "-" + name;
        servers.forEach(server -> server.cli("ACL", "SETUSER", user, "on", "nopass", "~*", "&*", "+@all"));
        return user;
    }

    /** The user of each connection whose last command was a script. */
    private static List<String> scriptUsers(List<RedisServer> servers) {
        return servers.stream()
                .flatMap(server -> server.cli("CLIENT", "LIST").lines())
                .filter(line -> line.contains("cmd=eval"))
                .map(line -> line.replaceAll(".* user=(\\S+).*", "$1"))
                .toList();
    }

    private void assertStaysOff(RedisServer replica, String... connection) {
        App app = shop(connection).properties(PREFERS_REPLICAS, NO_COPIES);

        assertEverythingWorks(app.start(2));

        assertThat(replica.cli("INFO", "commandstats")).contains("cmdstat_hset").doesNotContain("cmdstat_eval");
    }

    private void assertEverythingWorks(List<Node> nodes) {
        Logs logs = closing(new Logs());
        assertSharing(nodes);
        assertBatchesTagsAndClear(nodes.get(0), nodes.get(1));
        assertBudgetAndLease(nodes);
        assertThat(logs.lines()).isEmpty();
    }

    private void assertBatchesTagsAndClear(Node one, Node other) {
        List<String> skus = IntStream.range(0, 60).mapToObj(i -> "{" + i + "}").toList();
        int before = database.loads();
        one.bean(Catalogue.class).findAll(skus);
        assertThat(other.bean(Catalogue.class).findAll(skus)).hasSize(60).containsEntry("{7}", "{7}:v1");
        assertThat(database.loads() - before).isEqualTo(60);

        skus.forEach(database::write);
        one.stampede().evictTag("{tag3}");
        assertThat(other.bean(Catalogue.class).findAll(skus).values())
                .filteredOn(row -> row.endsWith("v2"))
                .hasSize(10);

        one.cache(Catalogue.NAME).clear();
        assertThat(other.bean(Catalogue.class).findAll(skus).values()).allMatch(row -> row.endsWith("v2"));
        assertThat(database.loads() - before).isEqualTo(130);
    }

    private void assertBudgetAndLease(List<Node> nodes) {
        int before = database.loads();
        Gate loads = database.holdAll();
        List<Caller<String>> callers = callers(20, i -> find(nodes.get(i % 2), i / 2));
        await("four load, and the rest wait")
                .until(() -> database.running() == 4
                        && callers.stream().filter(Caller::isWaiting).count() == 16);
        loads.open();

        assertThat(results(callers)).allMatch(row -> row.endsWith(":v1"));
        assertThat(database.loads() - before).isEqualTo(10);
        assertThat(database.peak()).isEqualTo(4);
    }
}
