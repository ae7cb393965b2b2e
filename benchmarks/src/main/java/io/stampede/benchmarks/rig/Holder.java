package io.stampede.benchmarks.rig;

import io.stampede.benchmarks.app.Fleet;
import io.stampede.testing.Processes;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;

/** A further node in a process of its own, which a scenario can kill or pause in the middle of a load. */
final class Holder {

    private static final Duration PATIENCE = Duration.ofSeconds(60);

    private final Process process;
    private final BufferedReader answers;
    private final PrintStream orders;

    Holder(Trial trial, Fleet fleet) {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx256m",
                "-XX:TieredStopAtLevel=1",
                "-cp",
                System.getProperty("java.class.path"),
                HolderMain.class.getName(),
                trial.contender().beans().stream().map(Class::getName).collect(Collectors.joining(","))));
        command.addAll(trial.contender().properties());
        command.addAll(fleet.properties());
        try {
            process = new ProcessBuilder(command)
                    .redirectError(ProcessBuilder.Redirect.INHERIT)
                    .start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        // A paused process would not notice that its input has ended.
        Runtime.getRuntime().addShutdownHook(new Thread(this::kill));
        trial.atEnd(this::kill);
        answers = process.inputReader(StandardCharsets.UTF_8);
        orders = new PrintStream(process.getOutputStream(), true, StandardCharsets.UTF_8);
        expect(HolderMain.READY);
    }

    /** Returns once the node is loading this key. If the key has a value, that is when it has drawn the refresh. */
    void hold(long key) {
        orders.println(key);
        expect(HolderMain.LOADING);
    }

    /** Lets the load end, and returns when its caller has its result. */
    void finish() {
        orders.println(HolderMain.FINISH);
        expect(HolderMain.FINISHED);
    }

    /** As {@code kill -9}. */
    void kill() {
        process.destroyForcibly().onExit().join();
    }

    void pause() {
        Processes.signal(process, "STOP");
    }

    void resume() {
        Processes.signal(process, "CONT");
    }

    private void expect(String answer) {
        boolean came = CompletableFuture.supplyAsync(() -> answers.lines().anyMatch(answer::equals), Threads.POOL)
                .completeOnTimeout(false, PATIENCE.toSeconds(), TimeUnit.SECONDS)
                .join();
        if (!came) {
            throw new IllegalStateException("The holder's process did not say '" + answer + "'");
        }
    }
}
