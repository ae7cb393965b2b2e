package io.stampede.testing;

import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** One {@code redis-server} process of our own, with the faults that a test can inflict on it. */
public final class RedisServer implements AutoCloseable {

    private final int port = Processes.freePort();
    private final Path directory;
    private final List<String> command = new ArrayList<>();
    private final Thread cleanUp = new Thread(this::discard);
    private volatile Process process;

    private RedisServer(List<String> flags, List<String> configuration) throws IOException {
        directory = Files.createTempDirectory("stampede-redis");
        List<String> lines = new ArrayList<>(List.of("port " + port, "bind 127.0.0.1", "dir \"" + directory + "\""));
        lines.addAll(configuration);
        command.add(Processes.redisProgram("server"));
        command.add(Files.write(directory.resolve("redis.conf"), lines).toString());
        command.addAll(flags);
        process = launch();
        Runtime.getRuntime().addShutdownHook(cleanUp);
        awaitReady();
    }

    /** Starts a server that saves nothing, with these further lines of configuration. */
    public static RedisServer start(String... configuration) {
        return start(List.of("--save", ""), List.of(configuration));
    }

    /** Starts a Sentinel with these further lines of configuration. */
    public static RedisServer startSentinel(String... configuration) {
        return start(List.of("--sentinel"), List.of(configuration));
    }

    private static RedisServer start(List<String> flags, List<String> configuration) {
        try {
            return new RedisServer(flags, configuration);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Starts a replica of this server, which the caller closes, and waits until it has caught up. */
    public RedisServer startReplica() {
        cli("CONFIG", "SET", "repl-diskless-sync-delay", "0");
        RedisServer replica = start("replicaof 127.0.0.1 " + port);
        replica.awaitSynchronized();
        return replica;
    }

    void awaitSynchronized() {
        await("the replica on port " + port + " catches up")
                .pollInterval(Duration.ofMillis(20))
                .until(() -> cli("INFO", "replication").contains("master_link_status:up"));
    }

    public int port() {
        return port;
    }

    public String address() {
        return "127.0.0.1:" + port;
    }

    /** The Spring Boot properties that point an application here. */
    public String[] properties() {
        return new String[] {"spring.data.redis.host=127.0.0.1", "spring.data.redis.port=" + port};
    }

    /** Runs one command through {@code redis-cli} and returns its output. */
    public String cli(String... arguments) {
        List<String> line = new ArrayList<>(List.of(Processes.redisProgram("cli"), "-h", "127.0.0.1", "-p", "" + port));
        line.addAll(List.of(arguments));
        return Processes.run(line);
    }

    /** Stops the process where it is: connections stay open and nothing is answered. */
    public void freeze() {
        Processes.signal(process, "STOP");
    }

    public void thaw() {
        Processes.signal(process, "CONT");
    }

    /** Ends the process as {@code kill -9} does. */
    public void kill() {
        process.destroyForcibly().onExit().join();
    }

    /** Starts the server again on the same port, killing it first if it still runs. */
    public void restart() {
        kill();
        process = launch();
        awaitReady();
    }

    @Override
    public void close() {
        Runtime.getRuntime().removeShutdownHook(cleanUp);
        discard();
    }

    private Process launch() {
        try {
            return new ProcessBuilder(command)
                    .redirectErrorStream(true)
                    .redirectOutput(directory.resolve("redis.log").toFile())
                    .start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void awaitReady() {
        await("redis-server on port " + port)
                .pollInterval(Duration.ofMillis(10))
                .until(() -> cli("PING").matches("(?s)PONG|NOAUTH.*"));
    }

    private void discard() {
        kill();
        try (Stream<Path> files = Files.walk(directory)) {
            files.sorted(Comparator.reverseOrder())
                    .forEach(file -> file.toFile().delete());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
