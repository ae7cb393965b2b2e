package io.stampede.redis.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.stampede.redis.protocol.Command;
import io.stampede.redis.protocol.MovingSlot;
import io.stampede.redis.protocol.Script;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.DataAccessException;
import org.springframework.dao.InvalidDataAccessApiUsageException;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisScriptingCommands;
import org.springframework.data.redis.connection.ReturnType;
import org.springframework.data.redis.core.script.DigestUtils;

/**
 * Calls that share one round trip of a blocking client, through batch.lua. Spring Data's pipelines would not do, because
 * not every client takes scripts in them, and Jedis has none on a cluster. One thread uses a batch.
 */
final class CallBatch {

    /**
     * One call of a script.
     *
     * @param script null for a PUBLISH, whose arguments are the channel and the message
     * @param alone whether it must not share a command
     */
    record ScriptCall(
            @Nullable Script script,
            List<byte[]> keys,
            List<byte[]> arguments,
            boolean alone,
            CompletableFuture<List<?>> reply) {

        private long bytes() {
            return arguments.stream().mapToLong(argument -> argument.length).sum();
        }
    }

    // Redis serves nobody else while a batch runs.
    private static final int MOST_CALLS = 64;
    private static final int MOST_BYTES = 1_000_000;

    private static final List<Script> SCRIPTS = List.of(Script.values());
    private static final String SOURCE = SCRIPTS.stream()
                    .map(script -> "function(KEYS, ARGV)\n" + new String(script.source(), UTF_8) + "\nend")
                    .collect(Collectors.joining(",\n", "local scripts = {\n", "}\n"))
            + Script.read("batch");
    private static final String SHA = DigestUtils.sha1DigestAsHex(SOURCE);

    private final List<ScriptCall> calls = new ArrayList<>();

    /** Takes the first of the waiting calls, and as many of the next as fit. */
    CallBatch(Deque<ScriptCall> waiting) {
        long size = 3; // the command's name, the script and the number of keys
        long bytes = 0;
        for (ScriptCall call = waiting.peek(); call != null && calls.size() < MOST_CALLS; call = waiting.peek()) {
            size += 3L + call.keys.size() + call.arguments.size();
            bytes += call.bytes();
            if (!calls.isEmpty()
                    && (call.alone || calls.get(0).alone || size > Command.MOST_ARGUMENTS || bytes > MOST_BYTES)) {
                break;
            }
            calls.add(waiting.remove());
        }
    }

    /** Waits for Redis and answers the calls. Returns those that have not run, which must be sent again. */
    List<ScriptCall> send(RedisConnectionFactory factory) {
        try {
            List<?> reply;
            try (RedisConnection connection = factory.getConnection()) {
                reply = calls.size() == 1 ? sendOne(connection, calls.get(0)) : sendAll(connection);
            }
            return calls.subList(answer(reply), calls.size());
        } catch (RuntimeException | Error e) {
            // While a cluster moves the slot, it runs no command with several keys unless one server has them all.
            if (calls.size() > 1 && MovingSlot.caused(e)) {
                return calls.stream()
                        .map(call -> new ScriptCall(call.script, call.keys, call.arguments, true, call.reply))
                        .toList();
            }
            calls.forEach(call -> call.reply.completeExceptionally(e));
            return List.of();
        }
    }

    private static List<?> sendOne(RedisConnection connection, ScriptCall call) {
        Script script = call.script;
        if (script == null) {
            connection.publish(call.arguments.get(0), call.arguments.get(1));
            return List.of();
        }
        return eval(connection, script.sha(), script::source, call.keys, call.arguments);
    }

    private List<?> sendAll(RedisConnection connection) {
        List<byte[]> keys = new ArrayList<>();
        List<byte[]> arguments = new ArrayList<>();
        for (ScriptCall call : calls) {
            keys.addAll(call.keys);
            Stream.of(
                            call.script == null ? 0 : SCRIPTS.indexOf(call.script) + 1,
                            call.keys.size(),
                            call.arguments.size())
                    .forEach(number -> arguments.add(number.toString().getBytes(UTF_8)));
            arguments.addAll(call.arguments);
        }
        return eval(connection, SHA, () -> SOURCE.getBytes(UTF_8), keys, arguments);
    }

    /** Returns how many calls the reply has answered. */
    private int answer(List<?> reply) {
        if (calls.size() == 1) {
            calls.get(0).reply.complete(reply);
            return 1;
        }
        int answered = 0;
        int next = 0;
        while (next < reply.size()) {
            CompletableFuture<List<?>> call = calls.get(answered++).reply;
            int items = ((Long) reply.get(next++)).intValue();
            if (items < 0) {
                String error = new String((byte[]) reply.get(next++), UTF_8);
                call.completeExceptionally(new InvalidDataAccessApiUsageException(error));
            } else {
                call.complete(new ArrayList<>(reply.subList(next, next + items)));
                next += items;
            }
        }
        return answered;
    }

    private static List<?> eval(
            RedisConnection connection,
            String sha,
            Supplier<byte[]> source,
            List<byte[]> keys,
            List<byte[]> arguments) {
        RedisScriptingCommands scripts = connection.scriptingCommands();
        byte[][] values = Stream.concat(keys.stream(), arguments.stream()).toArray(byte[][]::new);
        List<?> reply;
        try {
            reply = scripts.evalSha(sha, ReturnType.MULTI, keys.size(), values);
        } catch (DataAccessException e) {
            if (!ErrorReplies.text(e).contains("NOSCRIPT")) {
                throw e;
            }
            reply = scripts.eval(source.get(), ReturnType.MULTI, keys.size(), values);
        }
        return Objects.requireNonNull(reply);
    }
}
