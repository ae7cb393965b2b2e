package io.stampede.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Finds, runs and signals local programs. */
public final class Processes {

    private static final Set<Integer> PORTS_TRIED = ConcurrentHashMap.newKeySet();

    private Processes() {}

    /**
     * Finds a free port on loopback. It lies below those that the system gives to outgoing connections, one of which could
     * otherwise take it before the server has started.
     */
    public static int freePort() {
        return ThreadLocalRandom.current()
                .ints(1000, 10_000, 32_768)
                .filter(port -> PORTS_TRIED.add(port) && isFree(port))
                .findFirst()
                .orElseThrow();
    }

    private static boolean isFree(int port) {
        try (ServerSocket socket = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
            return socket.isBound();
        } catch (IOException taken) {
            return false;
        }
    }

    /** Sends a signal such as {@code STOP} or {@code CONT} to a process that this JVM started. */
    public static void signal(Process process, String signal) {
        run(List.of("sh", "-c", "kill -" + signal + " " + process.pid()));
    }

    /** Runs a command to its end and returns what it printed. */
    static String run(List<String> command) {
        try {
            Process process =
                    new ProcessBuilder(command).redirectErrorStream(true).start();
            return new String(process.getInputStream().readAllBytes(), UTF_8).strip();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Runs a command to its end, and throws with the end of what it printed if it fails. */
    public static void runOrThrow(List<String> command) {
        try {
            Process process =
                    new ProcessBuilder(command).redirectErrorStream(true).start();
            String output = new String(process.getInputStream().readAllBytes(), UTF_8);
            if (process.onExit().join().exitValue() != 0) {
                throw new IllegalStateException(
                        command + " failed: " + output.substring(Math.max(0, output.length() - 1000)));
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The path of {@code redis-<program>} or {@code valkey-<program>}. */
    static String redisProgram(String program) {
        return Stream.of("redis-" + program, "valkey-" + program)
                .flatMap(name -> Pattern.compile(File.pathSeparator)
                        .splitAsStream(System.getenv().getOrDefault("PATH", ""))
                        .map(directory -> Path.of(directory, name)))
                .filter(Files::isExecutable)
                .findFirst()
                .orElseThrow(() -> new IllegalStateException("No redis-" + program + " or valkey-" + program
                        + " is on PATH. Install Redis (apt install redis-server, or brew install redis),"
                        + " or run scripts/verify, which does."))
                .toString();
    }
}
