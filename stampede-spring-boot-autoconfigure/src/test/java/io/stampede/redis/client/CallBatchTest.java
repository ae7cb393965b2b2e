package io.stampede.redis.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.stampede.redis.client.CallBatch.ScriptCall;
import io.stampede.redis.protocol.Command;
import io.stampede.redis.protocol.Script;
import io.stampede.testing.RedisServer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;

class CallBatchTest {

    private final RedisServer redis = RedisServer.start();
    private final JedisConnectionFactory factory =
            new JedisConnectionFactory(new RedisStandaloneConfiguration("127.0.0.1", redis.port()));

    @BeforeEach
    void start() {
        factory.afterPropertiesSet();
        redis.cli("HSET", "p:{0}:nodes", "verified", "" + Long.MAX_VALUE);
    }

    @AfterEach
    void stop() {
        factory.destroy();
        redis.close();
    }

    private static ScriptCall read(String key, Object largest) {
        Command command = new Command(Script.READ, 0)
                .with(0, "v1:a", "s:a", largest, false)
                .key("p:{0}:" + key);
        return new ScriptCall(
                Script.READ, List.of(command.keys()), List.of(command.arguments()), false, new CompletableFuture<>());
    }

    private List<ScriptCall> send(List<ScriptCall> calls) {
        return new CallBatch(new ArrayDeque<>(calls)).send(factory);
    }

    @Test
    void eachCallGetsItsOwnReplyOrError() {
        redis.cli("HSET", "p:{0}:one", "v1:a:", "first");
        redis.cli("HSET", "p:{0}:two", "v1:a:", "second");
        ScriptCall message = new ScriptCall(
                null, List.of(), List.of(new byte[] {'c'}, new byte[] {'m'}), false, new CompletableFuture<>());
        List<ScriptCall> calls = List.of(read("one", 99), read("one", "no number"), message, read("two", 99));

        assertThat(send(calls)).isEmpty();

        assertThat(calls.get(0).reply().join()).last().isEqualTo("first".getBytes(UTF_8));
        assertThatThrownBy(calls.get(1).reply()::join).hasMessageContaining("arithmetic");
        assertThat(message.reply().join()).isEqualTo(List.of(0L));
        assertThat(calls.get(3).reply().join()).last().isEqualTo("second".getBytes(UTF_8));
    }

    @Test
    void largeRepliesEndABatchEarly() {
        redis.cli("EVAL", "redis.call('HSET', KEYS[1], 'v1:a:', string.rep('x', 600000))", "1", "p:{0}:large");
        List<ScriptCall> calls =
                Stream.generate(() -> read("large", 1_000_000)).limit(5).toList();

        assertThat(send(calls))
                .isEqualTo(calls.subList(2, 5))
                .noneMatch(call -> call.reply().isDone());
        assertThat(calls.subList(0, 2)).allMatch(call -> call.reply().isDone());
    }

    @Test
    void aBatchKeepsToTheLimitOnArguments() {
        List<byte[]> many = Stream.generate(() -> new byte[1]).limit(1000).toList();
        Deque<ScriptCall> waiting = new ArrayDeque<>();
        for (int i = 0; i < 5; i++) {
            waiting.add(new ScriptCall(Script.READ, many, List.of(), false, new CompletableFuture<>()));
        }

        assertThat(new CallBatch(waiting)).isNotNull();

        assertThat(waiting).hasSize(3);
    }
}
