package io.stampede.redis.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.stampede.testing.RedisServer;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The roster's field that tells a new primary from the old one. */
class VerifiedFieldTest {

    private static final String ROSTER = "p:{0}:nodes";

    /** Put before a script, this hides the function from it, as on a server that has none. */
    private static final String WITHOUT_SET_REPL = "local redis = { call = redis.call, pcall = redis.pcall }\n";

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aHeartbeatKeepsItFromTheReplicaIfTheServerCan(boolean hasSetRepl) {
        try (RedisServer primary = RedisServer.start();
                RedisServer replica = primary.startReplica()) {
            Command heartbeat = new Command(Script.HEARTBEAT, 0)
                    .key(ROSTER)
                    .with("node", "abc", 0, false)
                    .with("", 0, 0, "", false, "")
                    .with("", 0, false, 0, "");
            String source = (hasSetRepl ? "" : WITHOUT_SET_REPL) + new String(Script.HEARTBEAT.source(), UTF_8);

            primary.cli(Stream.concat(
                            Stream.of("EVAL", source, "" + heartbeat.keyCount()),
                            Stream.of(heartbeat.keysAndArguments()).map(bytes -> new String(bytes, UTF_8)))
                    .toArray(String[]::new));

            String verified = primary.cli("HGET", ROSTER, "verified");
            assertThat(verified).matches("\\d{16}");
            await("the replica gets what the script wrote after the field")
                    .until(() -> !replica.cli("HGET", ROSTER, "n:node").isBlank());
            assertThat(replica.cli("HGET", ROSTER, "verified")).isEqualTo(hasSetRepl ? "" : verified);
        }
    }
}
