package io.stampede.benchmarks.rig;

import io.stampede.benchmarks.app.Clock;
import io.stampede.benchmarks.app.Fleet;
import io.stampede.benchmarks.report.Options;
import io.stampede.benchmarks.report.Table;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.logging.LogFactory;

/** {@code scripts/benchmark rig}. */
public final class Rig {

    private static final Path OUTPUT = Path.of("benchmarks", "target");
    private static final Path PUBLISHED_CHART = Path.of("docs", "images", "demand.svg");
    private static final String USAGE = """
            Usage: scripts/benchmark rig [scenario...] [--only contender,...] [--scale 0.2]

            Scenarios: hot-key expiry cold-start many-keys evicted-hot-key eviction-race
                       dead-holder paused-holder redis-frozen redis-killed redis-flushed
                       limit-queues limit-thrashes limit-five-caches limit-two-slots limit-times-out limit-refuses
                       limit-shrinks limit-roomy limit-slower limit-new-node limit-mixed limit-slow-tenant limit-job
                       limit-throwing limit-slow-period limit-after-timeouts
                       A first word, such as limit, names all that begin with it.
              --only   runs these contenders; each table gives their names
              --scale  shrinks the lengths of runs, and numbers of keys with their ttls, for a trial run""";

    private final Map<Trial, List<Object>> rows = new ConcurrentHashMap<>();

    private Rig() {}

    public static void main(String[] arguments) {
        int status = 1;
        try {
            status = new Rig().run(new Options(arguments, USAGE, Set.of("--only"))) ? 0 : 1;
        } catch (IOException | RuntimeException e) {
            LogFactory.getLog(Rig.class).error("The rig broke down", e);
        } finally {
            // Some peers' threads still wait for locks that nobody will release.
            System.exit(status);
        }
    }

    private static List<Scenario> scenarios(Options options) {
        List<Scenario> all = new ArrayList<>(List.of(
                new HotKey(options),
                new Expiry(options),
                new ColdStart(options),
                new ManyKeys(options),
                new EvictedHotKey(options),
                new EvictionRace(options),
                new DeadHolder(options),
                new PausedHolder()));
        Stream.of(RedisFault.Fault.values()).forEach(fault -> all.add(new RedisFault(fault, options)));
        Stream.of(SmallUpstream.Kind.values()).forEach(kind -> all.add(new SmallUpstream(kind, options)));
        Stream.of(FailingUpstream.Kind.values()).forEach(kind -> all.add(new FailingUpstream(kind, options)));
        all.addAll(List.of(
                new ShrinkingUpstream(options),
                new LargeUpstream(false, options),
                new LargeUpstream(true, options),
                new NewNode()));
        Workload.ALL.forEach(workload -> all.add(new RoomyUpstream(workload, options)));
        List<String> chosen = options.chosen(all.stream().map(Scenario::name).toList());
        return all.stream().filter(scenario -> chosen.contains(scenario.name())).toList();
    }

    /** Whether every trial ran to its end. */
    private boolean run(Options options) throws IOException {
        List<Scenario> scenarios = scenarios(options);
        List<Trial> possible = scenarios.stream()
                .flatMap(scenario -> scenario.contenders().stream().map(contender -> new Trial(scenario, contender)))
                .toList();
        List<String> ids = options.chosen(
                "--only",
                possible.stream()
                        .map(trial -> trial.contender().id())
                        .distinct()
                        .toList());
        List<Trial> trials = possible.stream()
                .filter(trial -> ids.contains(trial.contender().id()))
                .toList();
        trials.stream()
                .collect(Collectors.groupingBy(
                        trial -> trial.scenario().wave(trial.contender()), TreeMap::new, Collectors.toList()))
                .forEach(this::runWave);

        List<Trial> ended = trials.stream().filter(rows::containsKey).toList();
        options.printHeading();
        scenarios.forEach(scenario -> print(scenario, ended));
        Table targets = Table.ofTargets();
        ended.forEach(trial -> trial.scenario().compare(trial));
        ended.forEach(trial -> trial.addTargetsTo(targets));
        targets.print();
        boolean whole = ended.size() == trials.size();
        save(ended, whole && options.isFullScale() && trials.size() == possible.size());
        return whole;
    }

    private void runWave(Scenario.Wave wave, List<Trial> trials) {
        long began = System.nanoTime();
        System.err.println("Wave " + wave + ": starting " + trials.size() + " fleets");
        List<Runnable> runs = new ArrayList<>();
        for (Trial trial : trials) {
            Supplier<List<Object>> run = trial.scenario().prepare(trial);
            runs.add(() -> rows.put(trial, run.get()));
        }
        Threads.startAtLeast(wave.threads(trials.size()));
        System.gc();
        Clock.sleep(Fleet.SETTLING);
        System.err.println("Wave " + wave + ": running after " + Table.time((double) (System.nanoTime() - began)));
        sideBySide(runs);
        sideBySide(trials.stream().<Runnable>map(trial -> trial::close).toList());
        System.err.println("Wave " + wave + ": done after " + Table.time((double) (System.nanoTime() - began)));
    }

    /** A task that fails prints its exception, and the others go on. */
    private static void sideBySide(List<Runnable> tasks) {
        Semaphore ended = new Semaphore(0);
        tasks.forEach(task -> Threads.POOL.execute(() -> {
            try {
                task.run();
            } finally {
                ended.release();
            }
        }));
        ended.acquireUninterruptibly(tasks.size());
    }

    private void print(Scenario scenario, List<Trial> trials) {
        List<String> columns = new ArrayList<>(List.of("", "Name"));
        columns.addAll(scenario.columns());
        columns.add("Rig's lag: p99, longest");
        Table table = new Table(scenario.title(), columns.toArray(String[]::new));
        for (Trial trial : trials) {
            if (trial.scenario().equals(scenario)) {
                List<Object> cells = new ArrayList<>(
                        List.of(trial.contender().label(), trial.contender().id()));
                cells.addAll(rows.getOrDefault(trial, List.of()));
                cells.add(trial.lag());
                table.add(cells.toArray());
            }
        }
        table.print();
    }

    private static void save(List<Trial> trials, boolean publish) throws IOException {
        List<String> lines = new ArrayList<>(List.of("scenario,contender,seconds,demand"));
        for (Trial trial : trials) {
            List<Integer> samples = trial.upstream().samples();
            for (int i = 0; i < samples.size(); i++) {
                double seconds = i * Upstream.SAMPLE.toMillis() / 1000.0;
                lines.add(
                        trial.scenario().name() + "," + trial.contender().id() + "," + seconds + "," + samples.get(i));
            }
        }
        System.err.println("Wrote " + Files.write(OUTPUT.resolve("demand.csv"), lines));
        List<Trial> charted = trials.stream()
                .filter(trial -> trial.scenario().name().equals(Expiry.NAME))
                .toList();
        if (!charted.isEmpty()) {
            Path chart = publish ? PUBLISHED_CHART : OUTPUT.resolve("demand.svg");
            Files.createDirectories(chart.getParent());
            System.err.println("Wrote " + Files.writeString(chart, new DemandChart(charted).svg()));
        }
    }
}
