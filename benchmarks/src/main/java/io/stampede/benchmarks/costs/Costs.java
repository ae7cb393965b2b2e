package io.stampede.benchmarks.costs;

import io.stampede.benchmarks.report.Options;
import io.stampede.benchmarks.report.Table;
import java.util.List;
import java.util.Set;
import org.apache.commons.logging.LogFactory;

/** {@code scripts/benchmark costs}. */
public final class Costs {

    private static final List<String> PARTS =
            List.of("memory", "hit", "waiter", "eviction", "pool", "distant", "fleet");
    private static final String USAGE = """
            Usage: scripts/benchmark costs [part...] [--nodes 4,100] [--scale 0.2]

            Parts: memory hit waiter eviction pool distant fleet
              --nodes  the sizes of fleet that the last part measures
              --scale  shrinks the numbers of entries and rounds, for a trial run""";

    private Costs() {}

    public static void main(String[] arguments) {
        Options options = new Options(arguments, USAGE, Set.of("--nodes"));
        List<String> parts = options.chosen(PARTS);
        List<String> sizes = options.list("--nodes", "4,100");
        sizes.forEach(size -> options.require(size.matches("[1-9][0-9]{0,2}"), "--nodes takes numbers from 1 to 999"));
        Table targets = Table.ofTargets();
        options.printHeading();
        try {
            for (String part : parts) {
                Table table = switch (part) {
                    case "memory" -> EntryMemory.measure(options, targets);
                    case "hit" -> HitCommands.measure(options, targets);
                    case "waiter" -> WaiterDelay.measure(options, targets);
                    case "eviction" -> EvictionTime.measure(options, targets);
                    case "pool" -> PoolTime.measure(options, targets);
                    case "distant" -> DistantRedis.measure(options);
                    default ->
                        FleetWork.measure(
                                options, sizes.stream().map(Integer::valueOf).toList());
                };
                table.print();
            }
        } catch (RuntimeException e) {
            // The nodes' threads would keep the process alive.
            LogFactory.getLog(Costs.class).error("The measurement broke down", e);
            System.exit(1);
        }
        targets.print();
    }
}
