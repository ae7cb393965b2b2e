package io.stampede.benchmarks.costs;

import io.stampede.benchmarks.app.Clock;
import io.stampede.benchmarks.app.RawRedis;
import io.stampede.testing.RedisServer;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntConsumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * Measures what an action asks of Redis, beyond what the idle fleet asks anyway.
 *
 * <p>{@code INFO commandstats} does not say whether a command came from a client or from a script, and {@code MONITOR}
 * does. But it costs the server time, so an action runs twice: once watched for its commands, and once for {@code INFO
 * cpu}.
 */
final class RedisMeter implements AutoCloseable {

    private static final Pattern COMMAND = Pattern.compile("\\+[0-9.]+ \\[\\d+ (\\S+)] \"(\\w+)\"(?: \"([^\"]*)\")?");
    private static final Pattern CPU = Pattern.compile("used_cpu_(?:sys|user):([0-9.]+)");
    private static final String END = "end-of-measurement";

    private final RedisServer server;
    private final RawRedis redis;
    private final Work idle;

    RedisMeter(RedisServer server, Duration idleTime) {
        this.server = server;
        redis = RawRedis.to(server);
        double seconds = idleTime.toMillis() / 1e3;
        Runnable nothing = () -> Clock.sleep(idleTime);
        idle = watch(nothing, Work.NONE).withCpuOf(time(nothing, Work.NONE)).per(seconds);
    }

    /** In a second, including the little that a server does with no clients at all. */
    Work idle() {
        return idle;
    }

    /** The mean work of one call. The calls of both runs are numbered through, from 0 to twice the count. */
    Work each(int count, IntConsumer call) {
        Work commands = watch(() -> IntStream.range(0, count).forEach(call), idle);
        Work cpu = time(() -> IntStream.range(count, 2 * count).forEach(call), idle);
        return commands.withCpuOf(cpu).per(count);
    }

    @Override
    public void close() {
        redis.close();
    }

    private Work time(Runnable action, Work background) {
        double before = cpuMicros(redis);
        double seconds = secondsOf(action);
        return new Work(0, 0, 0, 0, cpuMicros(redis) - before).less(background, seconds);
    }

    static double cpuMicros(RawRedis redis) {
        return 1e6
                * CPU.matcher(redis.commands().info("cpu"))
                        .results()
                        .mapToDouble(field -> Double.parseDouble(field.group(1)))
                        .sum();
    }

    private Work watch(Runnable action, Work background) {
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), server.port())) {
            BufferedReader lines =
                    new BufferedReader(new InputStreamReader(socket.getInputStream(), StandardCharsets.UTF_8));
            socket.getOutputStream().write("MONITOR\r\n".getBytes(StandardCharsets.UTF_8));
            lines.readLine();
            // The server keeps the lines meanwhile, so reading them takes nothing from the action.
            double seconds = secondsOf(action);
            redis.commands().echo(END);
            return count(lines.lines().takeWhile(line -> !line.contains(END)).toList())
                    .less(background, seconds);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private Work count(List<String> lines) {
        Map<String, Long> subscribers = new HashMap<>();
        long scripted = 0;
        long published = 0;
        long delivered = 0;
        for (String line : lines) {
            Matcher command = COMMAND.matcher(line);
            if (!command.lookingAt()) {
                throw new IllegalStateException("MONITOR said: " + line);
            }
            scripted += command.group(1).equals("lua") ? 1 : 0;
            if (command.group(2).equalsIgnoreCase("PUBLISH")) {
                published++;
                delivered += subscribers.computeIfAbsent(
                        command.group(3),
                        channel -> redis.commands().pubsubNumsub(channel).getOrDefault(channel, 0L));
            }
        }
        return new Work(
                (double) (lines.size() - scripted), (double) scripted, (double) published, (double) delivered, 0);
    }

    private static double secondsOf(Runnable action) {
        long began = System.nanoTime();
        action.run();
        return (System.nanoTime() - began) / 1e9;
    }
}
