package io.stampede.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.tracing.MicrometerTracing;
import io.micrometer.observation.ObservationRegistry;
import io.stampede.core.policy.SetupException;
import io.stampede.core.store.Backend.ConnectionState;
import io.stampede.fixture.App;
import io.stampede.fixture.Node;
import io.stampede.fixture.Products;
import io.stampede.testing.Processes;
import io.stampede.testing.RedisCluster;
import io.stampede.testing.RedisServer;
import io.stampede.testing.Slowest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.ssl.SslAutoConfiguration;
import org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration;

/**
 * Stampede's own connections use the application's TLS settings and Redis user, and that user needs no more than the
 * manual's ACL. Each server keeps a plain port and its default user, for the test alone.
 */
@Slowest
class SecuredServerTest extends FaultTest {

    @TempDir
    static Path directory;

    @BeforeAll
    static void makeCertificate() {
        String request =
                "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=redis -addext subjectAltName=IP:127.0.0.1";
        List<String> command = new ArrayList<>(List.of(request.split(" ", -1)));
        command.addAll(List.of("-keyout", file("key"), "-out", file("certificate")));
        Processes.runOrThrow(command);
    }

    private static String file(String name) {
        return directory.resolve(name + ".pem").toString();
    }

    private static List<String> tls(int port) {
        return List.of(
                "tls-cert-file " + file("certificate"),
                "tls-key-file " + file("key"),
                "tls-ca-cert-file " + file("certificate"),
                "tls-auth-clients no",
                "tls-port " + port);
    }

    /** Adds the manual's user, and returns the port for TLS. */
    private int secure(RedisServer server, String... moreRules) throws IOException {
        String advised = Files.readAllLines(Path.of("../docs/compatibility.md")).stream()
                .filter(line -> line.startsWith("user shop "))
                .findFirst()
                .orElseThrow()
                .replace("shop:", prefix + ":")
                .replace("user ", "ACL SETUSER ");
        assertThat(server.cli(Stream.concat(Stream.of(advised.split(" ", -1)), Stream.of(moreRules))
                        .toArray(String[]::new)))
                .isEqualTo("OK");
        int port = Processes.freePort();
        for (String line : tls(port)) {
            String[] setting = line.split(" ", 2);
            assertThat(server.cli("CONFIG", "SET", setting[0], setting[1])).isEqualTo("OK");
        }
        return port;
    }

    /** Lettuce is traced, so that Stampede has to make its own copy of the client. */
    private App secured(String client, String... connection) {
        ClientResources traced = ClientResources.builder()
                .tracing(new MicrometerTracing(ObservationRegistry.create(), "Redis"))
                .build();
        closing(traced::shutdown);
        return app(Products.class)
                .autoConfigured(DataRedisAutoConfiguration.class, SslAutoConfiguration.class)
                .bean(ClientResources.class, traced)
                .properties(connection)
                .properties(
                        PATIENT,
                        client(client),
                        "spring.data.redis.username=shop",
                        "spring.data.redis.password=secret",
                        "spring.data.redis.ssl.bundle=redis",
                        "spring.ssl.bundle.pem.redis.truststore.certificate=file:" + file("certificate"));
    }

    private void assertWorks(App app, List<RedisServer> servers) {
        List<Node> nodes = app.properties(budget("rate=1000/1m")).start(2);
        awaitState(ConnectionState.UP, nodes);
        awaitCopies(nodes);
        for (int key = 0; key < 10; key++) {
            assertSharing(nodes);
        }
        for (RedisServer server : servers) {
            assertThat(server.cli("CLIENT", "LIST")
                            .lines()
                            .filter(line -> !line.matches(".*(name=sentinel|client\\|list).*")))
                    .isNotEmpty()
                    .allMatch(line -> line.contains("user=shop"));
        }
        nodes.forEach(node -> node.context().close());
        servers.forEach(server -> assertThat(server.cli("ACL", "LOG")).isEmpty());
    }

    private static void assertRefused(App app, String... parts) {
        assertThatThrownBy(app::startAtOnce)
                .rootCause()
                .isInstanceOf(SetupException.class)
                .hasMessageContainingAll(parts);
    }

    @ParameterizedTest
    @ValueSource(strings = {"lettuce", "jedis"})
    void aSingleServer(String client) throws IOException {
        RedisServer redis = ownRedis();
        App app = secured(
                client,
                "spring.data.redis.host=127.0.0.1",
                "spring.data.redis.port=" + secure(redis),
                "spring.data.redis.database=2");
        assertWorks(app, List.of(redis));

        assertRefused(
                app.properties("spring.data.redis.ssl.enabled=true", "spring.data.redis.ssl.bundle="),
                "certificate",
                "spring.data.redis.ssl.bundle");
    }

    @Test
    void aCluster() throws IOException {
        List<RedisServer> servers = closing(RedisCluster.start()).primaries();
        List<String> addresses = new ArrayList<>();
        for (RedisServer server : servers) {
            int port = secure(server, "+cluster|nodes", "+cluster|slots");
            server.cli("CONFIG", "SET", "cluster-announce-port", "" + port);
            addresses.add("127.0.0.1:" + port);
        }
        await("the servers know each other's ports for TLS")
                .atMost(Duration.ofSeconds(30))
                .until(() -> servers.stream()
                        .map(server -> server.cli("CLUSTER", "NODES"))
                        .allMatch(known -> addresses.stream().allMatch(known::contains)));

        for (String client : List.of("lettuce", "jedis")) {
            assertWorks(secured(client, "spring.data.redis.cluster.nodes=" + addresses.get(0)), servers);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"lettuce", "jedis"})
    void aSentinelWithAPasswordOfItsOwn(String client) throws IOException {
        RedisServer primary = ownRedis();
        int port = Processes.freePort();
        List<String> configuration = new ArrayList<>(tls(port));
        configuration.addAll(List.of(
                "tls-replication yes",
                "requirepass other",
                "sentinel monitor main 127.0.0.1 " + secure(primary) + " 1"));
        closing(RedisServer.startSentinel(configuration.toArray(String[]::new)));
        App app = secured(
                client,
                "spring.data.redis.sentinel.master=main",
                "spring.data.redis.sentinel.nodes=127.0.0.1:" + port,
                "spring.data.redis.sentinel.password=other");
        assertWorks(app, List.of(primary));

        if (client.equals("lettuce")) { // Jedis stops start-up by itself
            assertRefused(
                    app.properties("spring.data.redis.sentinel.password=wrong"),
                    "WRONGPASS",
                    "spring.data.redis.sentinel.password");
        }
    }
}
