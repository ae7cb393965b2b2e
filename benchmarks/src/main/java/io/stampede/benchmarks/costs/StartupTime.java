package io.stampede.benchmarks.costs;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.stampede.benchmarks.app.Contender;
import io.stampede.benchmarks.report.Options;
import io.stampede.benchmarks.report.Table;
import io.stampede.benchmarks.report.Timings;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ToLongFunction;
import javax.tools.JavaCompiler;
import javax.tools.ToolProvider;
import org.springframework.util.FileSystemUtils;

/**
 * Times the start of an application with many caches, each on a bean of a class of its own. Every start has a new JVM,
 * because loading and interpreting classes is most of what a start costs. A figure is the least of the rounds.
 */
final class StartupTime {

    private static final int CACHES = 500;
    private static final int ROUNDS = 2;
    private static final String CLASS_PATH = System.getProperty("java.class.path");
    private static final String SERVICE = """
            package com.example;

            import io.stampede.benchmarks.app.Product;
            import io.stampede.benchmarks.app.Source;

            public class %1$s implements io.stampede.benchmarks.costs.StartupMain.Service {

                private final Source source;

                public %1$s(Source source) {
                    this.source = source;
                }

                @%2$s
                public Product find(long id) {
                    return source.load(id);
                }
            }
            """;

    /** What {@link StartupMain} prints, in nanoseconds. */
    private record Start(long started, long cpu, long called) {}

    private StartupTime() {}

    static Table measure(Options options) {
        try {
            Path directory = Files.createTempDirectory("stampede-startup");
            try {
                return measure(options, directory);
            } finally {
                FileSystemUtils.deleteRecursively(directory);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static Table measure(Options options, Path directory) throws IOException {
        int caches = options.scaled(CACHES);
        compile(directory, caches);
        List<Start> ours = new ArrayList<>();
        List<Start> peer = new ArrayList<>();
        for (int round = 0; round < ROUNDS; round++) {
            ours.add(start(directory, Contender.LOCAL, caches));
            peer.add(start(directory, Contender.CAFFEINE, caches));
        }
        Table table = new Table("Start-up with " + caches + " caches", "", "Stampede", "@Cacheable", "As fast");
        add(table, "Until the application has started", Start::started, ours, peer);
        add(table, "The JVM's CPU time until then", Start::cpu, ours, peer);
        add(table, "Until each cache has had a miss and a hit", Start::called, ours, peer);
        return table;
    }

    private static void add(
            Table table, String label, ToLongFunction<Start> figure, List<Start> ours, List<Start> peer) {
        double our = new Timings(ours.stream().mapToLong(figure)).at(0);
        double their = new Timings(peer.stream().mapToLong(figure)).at(0);
        table.add(label, Table.time(our), Table.time(their), Table.times(their / our));
    }

    private static void compile(Path directory, int caches) throws IOException {
        List<String> arguments = new ArrayList<>(List.of("-proc:none", "-parameters", "-cp", CLASS_PATH));
        for (int i = 0; i < caches; i++) {
            String safe = "io.stampede.StampedeSafe(name = \"cache" + i + "\", ttl = \"${catalog.ttl}\")";
            String plain = "org.springframework.cache.annotation.Cacheable(\"cache" + i + "\")";
            arguments.add(write(directory, StartupMain.className(Contender.LOCAL, i), safe));
            arguments.add(write(directory, StartupMain.className(Contender.CAFFEINE, i), plain));
        }
        JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
        if (compiler == null || compiler.run(null, null, null, arguments.toArray(String[]::new)) != 0) {
            throw new IllegalStateException("The beans could not be compiled. This part needs a JDK.");
        }
    }

    private static String write(Path directory, String name, String annotation) throws IOException {
        Path folder = Files.createDirectories(directory.resolve("com/example"));
        return Files.writeString(folder.resolve(name + ".java"), SERVICE.formatted(name, annotation))
                .toString();
    }

    private static Start start(Path directory, Contender contender, int caches) throws IOException {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
        command.addAll(List.of("-cp", CLASS_PATH + File.pathSeparator + directory));
        command.addAll(List.of(StartupMain.class.getName(), contender.id(), String.valueOf(caches)));
        Process process = new ProcessBuilder(command)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        List<String> lines = new String(process.getInputStream().readAllBytes(), UTF_8)
                .lines()
                .filter(line -> line.matches("[0-9]+"))
                .toList();
        if (process.onExit().join().exitValue() != 0) {
            throw new IllegalStateException("The application with " + contender.label() + " failed");
        }
        return new Start(Long.parseLong(lines.get(0)), Long.parseLong(lines.get(1)), Long.parseLong(lines.get(2)));
    }
}
