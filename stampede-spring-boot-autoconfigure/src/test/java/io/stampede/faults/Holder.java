package io.stampede.faults;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.stampede.Stampede;
import io.stampede.autoconfigure.StampedeAutoConfiguration;
import io.stampede.core.cache.Caches;
import io.stampede.core.store.Count;
import io.stampede.fixture.Database;
import io.stampede.fixture.Gate;
import io.stampede.fixture.Products;
import io.stampede.testing.Processes;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

/** A node in a process of its own. For each key on its input it begins a load, and ends them all at an empty line. */
final class Holder implements AutoCloseable {

    private final Process process;
    private final BufferedReader says;
    private final PrintStream hears;

    Holder(List<String> properties) throws IOException {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-cp",
                System.getProperty("java.class.path"),
                Holder.class.getName()));
        command.addAll(properties);
        process = new ProcessBuilder(command).redirectErrorStream(true).start();
        says = process.inputReader(UTF_8);
        hears = new PrintStream(process.getOutputStream(), true, UTF_8);
    }

    void awaitStart() throws IOException {
        await("STARTED");
    }

    /** Returns once its load of the key is running. */
    void load(long id) throws IOException {
        hears.println(id);
        await("LOADING");
    }

    /** Lets its loads end, and answers how many of their writes have been refused. */
    int finish() throws IOException {
        hears.println();
        return Integer.parseInt(await("REFUSED "));
    }

    void signal(String signal) {
        Processes.signal(process, signal);
    }

    private String await(String start) throws IOException {
        StringBuilder said = new StringBuilder();
        for (String line = says.readLine(); line != null; line = says.readLine()) {
            if (line.startsWith(start)) {
                return line.substring(start.length());
            }
            said.append(line).append('\n');
        }
        throw new IOException("The holder ended:\n" + said);
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }

    public static void main(String[] properties) {
        new ApplicationContextRunner()
                .withConfiguration(
                        AutoConfigurations.of(DataRedisAutoConfiguration.class, StampedeAutoConfiguration.class))
                .withBean(Database.class)
                .withBean(Products.class)
                .withPropertyValues(properties)
                .run(context -> serve(context.getBean(Stampede.class), context.getBean(Caches.class)));
    }

    private static void serve(Stampede stampede, Caches caches) throws Exception {
        Gate gate = new Gate();
        List<Thread> callers = new ArrayList<>();
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        System.out.println("STARTED");
        for (String line = input.readLine(); line != null && !line.isEmpty(); line = input.readLine()) {
            long id = Long.parseLong(line);
            Thread caller = new Thread(() -> stampede.cache("products").get(id, () -> {
                System.out.println("LOADING");
                gate.pass();
                return "the holder's";
            }));
            callers.add(caller);
            caller.start();
        }
        gate.open();
        for (Thread caller : callers) {
            caller.join();
        }
        System.out.println("REFUSED " + caches.find("products").counts().get(Count.FENCED_WRITE));
    }
}
