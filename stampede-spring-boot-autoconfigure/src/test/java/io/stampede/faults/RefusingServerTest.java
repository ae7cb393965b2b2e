package io.stampede.faults;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.stampede.core.policy.SetupException;
import io.stampede.core.store.Backend.ConnectionState;
import io.stampede.fixture.App;
import io.stampede.fixture.Node;
import io.stampede.testing.RedisCluster;
import io.stampede.testing.RedisServer;
import io.stampede.testing.Slowest;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.core.io.Resource;
import org.springframework.core.io.support.PathMatchingResourcePatternResolver;

/** A server that can never work stops start-up, and one that may recover does not. */
@Slowest
class RefusingServerTest extends FaultTest {

    private App as(String rules, RedisServer redis) {
        assertThat(redis.cli(("ACL SETUSER shop reset on >secret " + rules).split(" ", -1)))
                .isEqualTo("OK");
        return products(redis.properties())
                .properties("spring.data.redis.username=shop", "spring.data.redis.password=secret");
    }

    private static void assertRefused(App app, String... parts) {
        assertThatThrownBy(app::startAtOnce)
                .rootCause()
                .isInstanceOf(SetupException.class)
                .hasMessageContainingAll(parts);
    }

    @ParameterizedTest
    @ValueSource(strings = {"lettuce", "jedis"})
    void aMissingPermissionOrAWrongPasswordIsNamed(String client) {
        RedisServer redis = ownRedis();
        Logs logs = closing(new Logs());

        assertRefused(as("~* +@all -time", redis).properties(client(client)), "may not run TIME", "+time");
        assertRefused(as("~* +@all -eval", redis).properties(client(client)), "may not run EVAL", "+eval");
        assertRefused(as("~other:* +@all", redis).properties(client(client)), "NOPERM", "~" + prefix + ":*");
        assertRefused(
                as("~* +@all", redis).properties(client(client), "spring.data.redis.password=wrong"),
                "WRONGPASS",
                "spring.data.redis.password");
        assertThat(logs.lines()).as("no outage is announced before the cause").doesNotContain(Logs.OUT);
        await("no connection is left")
                .until(() -> redis.cli("CLIENT", "LIST").lines().count() == 1);
    }

    @Test
    void everyCommandThatAScriptUsesIsTried() throws IOException {
        Set<String> used = new TreeSet<>();
        for (Resource script :
                new PathMatchingResourcePatternResolver().getResources("classpath*:io/stampede/redis/*.lua")) {
            Pattern.compile("redis\\.p?call\\('(\\w+)'")
                    .matcher(script.getContentAsString(UTF_8))
                    .results()
                    .forEach(call -> used.add(call.group(1)));
        }
        assertThat(used.remove("PUBLISH")).isTrue();

        assertRefused(as("~* +@connection +eval +evalsha", ownRedis()), "may not run " + String.join(", ", used) + ",");
    }

    @Test
    void aClusterIsCheckedToo() {
        RedisCluster cluster = closing(RedisCluster.start());
        cluster.primaries()
                .forEach(server -> server.cli("ACL", "SETUSER", "shop", "on", ">secret", "~*", "+@all", "-time"));
        String[] user = {"spring.data.redis.username=shop", "spring.data.redis.password=secret"};

        assertRefused(products(cluster.properties()).properties(user), "may not run TIME");
        assertRefused(products(cluster.properties()).properties(user).properties(client("jedis")), "may not run TIME");
        assertRefused(
                products(cluster.properties()).properties(user).properties("spring.data.redis.password=wrong"),
                "WRONGPASS");
    }

    @Test
    void aRenamedCommandIsNamed() {
        assertRefused(products(ownRedis("rename-command PFADD \"\"").properties()), "PFADD", "rename-command");
        assertRefused(products(ownRedis("rename-command EVAL \"\"").properties()), "'EVAL'", "rename-command");
    }

    /** Another command stands in for the real one, and complains of its arguments. */
    @ParameterizedTest
    @ValueSource(strings = {"lettuce", "jedis"})
    void anUnknownErrorIsQuoted(String client) {
        RedisServer noScripts = ownRedis("rename-command EVALSHA \"\"", "rename-command GETRANGE EVALSHA");
        RedisServer noCommand = ownRedis("rename-command PFADD \"\"", "rename-command LSET PFADD");

        assertRefused(products(noScripts.properties()).properties(client(client)), "scripts", "'getrange'");
        assertRefused(products(noCommand.properties()).properties(client(client)), "PFADD", "number of args");
    }

    @ParameterizedTest
    @ValueSource(strings = {"lettuce", "jedis"})
    void aServerThatLacksReplicasOrItsPrimaryOrIsBusyStopsNothing(String client) {
        RedisServer redis = ownRedis("min-replicas-to-write 1", "lua-time-limit 10");
        assertStartsAlone(redis, client(client));

        RedisServer replica = closing(redis.startReplica());
        replica.cli("CONFIG", "SET", "replica-serve-stale-data", "no");
        String slow = "local ends = redis.call('TIME')[1] + 20 while redis.call('TIME')[1] + 0 < ends do end";
        call(() -> redis.cli("EVAL", slow, "0"));
        await("Redis is busy").until(() -> redis.cli("PING").contains("BUSY"));
        assertStartsAlone(redis, client(client));

        redis.kill();
        await("the replica has no primary").until(() -> replica.cli("GET", "a").contains("MASTERDOWN"));
        assertStartsAlone(replica, client(client));
    }

    @Test
    void otherMistakesInTheConnectionAreNamed() {
        RedisServer redis = ownRedis();

        assertRefused(products(ownRedis("requirepass secret").properties()), "NOAUTH", "spring.data.redis.password");
        assertRefused(products(redis.properties()).properties("spring.data.redis.database=99"), "redis.database");
        assertRefused(products("spring.data.redis.cluster.nodes=" + redis.address()), "not a cluster");
    }

    @Test
    void localCachesNeedTheServerOnlyIfTheyShareEvictions() {
        App app = as("~* +@all -time", ownRedis()).properties("stampede.defaults.mode=LOCAL");
        assertRefused(app, "may not run TIME");

        Node node = app.properties("stampede.defaults.fleet-evictions=false").startAtOnce();

        assertThat(List.of(find(node, 1), find(node, 1))).containsOnly("1:v1");
        assertThat(database.loads()).isOne();
    }

    @Test
    void aServerThatIsReadOnlyFullLoadingOrAwayStopsNothing() {
        RedisServer redis = ownRedis("enable-debug-command yes", "loading-process-events-interval-bytes 1024");
        assertStartsAlone(closing(redis.startReplica()));

        redis.cli("CONFIG", "SET", "maxmemory", "1");
        assertStartsAlone(redis);
        redis.cli("CONFIG", "SET", "maxmemory", "0", "rdbcompression", "no", "key-load-delay", "20000");

        redis.cli("DEBUG", "POPULATE", "2000", "filler", "2000");
        Caller<String> reload = call(() -> redis.cli("DEBUG", "RELOAD"));
        await("Redis is loading").until(() -> redis.cli("PING").contains("LOADING"));
        assertStartsAlone(redis);
        assertThat(reload.isDone()).isFalse();

        redis.kill();
        assertStartsAlone(redis);
    }

    private void assertStartsAlone(RedisServer redis, String... properties) {
        Node node = products(redis.properties()).properties(properties).startAtOnce();
        assertThat(node.redis().state()).isEqualTo(ConnectionState.DOWN);
        assertThat(find(node, 1)).isEqualTo("1:v1");
        node.context().close();
    }
}
