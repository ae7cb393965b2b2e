package io.stampede.benchmarks.hits;

import org.openjdk.jmh.profile.GCProfiler;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.format.OutputFormatFactory;
import org.openjdk.jmh.runner.options.CommandLineOptionException;
import org.openjdk.jmh.runner.options.CommandLineOptions;
import org.openjdk.jmh.runner.options.Options;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.VerboseMode;

/** {@code scripts/benchmark hits [regex] [JMH options]}. */
public final class Hits {

    private Hits() {}

    public static void main(String[] arguments) throws Exception {
        try {
            CommandLineOptions given = new CommandLineOptions(arguments);
            if (given.shouldHelp()) {
                given.showHelp();
            } else if (given.shouldList()) {
                new Runner(given).list();
            } else {
                run(given);
            }
        } catch (CommandLineOptionException e) {
            System.err.println(e.getMessage());
            System.exit(2);
        }
    }

    private static void run(CommandLineOptions given) throws RunnerException {
        Options options =
                new OptionsBuilder().parent(given).addProfiler(GCProfiler.class).build();
        VerboseMode verbosity = options.verbosity().orElse(VerboseMode.NORMAL);
        Runner runner = new Runner(options, OutputFormatFactory.createFormatInstance(System.err, verbosity));
        new HitReport(runner.run()).print();
    }
}
