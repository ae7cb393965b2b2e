package io.stampede.testing;

import static org.awaitility.Awaitility.await;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** One PostgreSQL server of our own, on loopback, with its data in a temporary directory. */
public final class PostgresServer implements AutoCloseable {

    /** PostgreSQL refuses to run as root, so root runs it as the user {@code nobody}, who has this number. */
    private static final int NOBODY = 65534;

    private static final boolean ROOT = System.getProperty("user.name").equals("root");

    private final int port = Processes.freePort();
    private final Path programs = findPrograms();
    private final Thread cleanUp = new Thread(this::discard);
    private final Path directory;
    private final Process process;

    private PostgresServer() throws IOException {
        directory = Files.createTempDirectory("stampede-postgres");
        if (ROOT) {
            Files.setAttribute(directory, "unix:uid", NOBODY);
        }
        String data = directory.resolve("data").toString();
        Processes.runOrThrow(command("initdb", "-D", data, "-U", "test", "-A", "trust", "--no-locale", "--no-sync"));
        process = new ProcessBuilder(
                        command("postgres", "-D", data, "-h", "127.0.0.1", "-p", "" + port, "-k", "", "-F"))
                .redirectErrorStream(true)
                .redirectOutput(directory.resolve("postgres.log").toFile())
                .start();
        Runtime.getRuntime().addShutdownHook(cleanUp);
        List<String> probe = command("pg_isready", "-h", "127.0.0.1", "-p", "" + port, "-U", "test", "-d", "postgres");
        await("PostgreSQL on port " + port)
                .pollInterval(Duration.ofMillis(50))
                .until(() -> Processes.run(probe).contains("accepting connections"));
    }

    public static PostgresServer start() {
        try {
            return new PostgresServer();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public String jdbcUrl() {
        return "jdbc:postgresql://127.0.0.1:" + port + "/postgres?user=test";
    }

    private List<String> command(String program, String... arguments) {
        List<String> command = new ArrayList<>(List.of("env", "LC_ALL=C"));
        if (ROOT) {
            command.addAll(List.of("setpriv", "--reuid=" + NOBODY, "--regid=" + NOBODY, "--clear-groups"));
        }
        command.add(programs.resolve(program).toString());
        command.addAll(List.of(arguments));
        return command;
    }

    /** Debian keeps the server's programs off the PATH, in a directory for each version. */
    private static Path findPrograms() {
        File[] versions = Objects.requireNonNullElse(new File("/usr/lib/postgresql").listFiles(), new File[0]);
        return Stream.concat(
                        Pattern.compile(File.pathSeparator)
                                .splitAsStream(System.getenv().getOrDefault("PATH", ""))
                                .map(Path::of),
                        Stream.of(versions).map(version -> version.toPath().resolve("bin")))
                .filter(directory -> Stream.of("initdb", "postgres", "pg_isready")
                        .allMatch(program -> Files.isExecutable(directory.resolve(program))))
                .findFirst()
                .orElseThrow(() -> new IllegalStateException("No PostgreSQL server is on PATH. Install one"
                        + " (apt install postgresql, or brew install postgresql), or run .ci/run, which does."));
    }

    @Override
    public void close() {
        Runtime.getRuntime().removeShutdownHook(cleanUp);
        discard();
    }

    /** This signal has the server end its own child processes, without waiting for clients. */
    private void discard() {
        Processes.signal(process, "INT");
        process.onExit().join();
        try (Stream<Path> files = Files.walk(directory)) {
            files.sorted(Comparator.reverseOrder())
                    .forEach(file -> file.toFile().delete());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
