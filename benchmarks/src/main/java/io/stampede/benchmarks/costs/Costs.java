package io.stampede.benchmarks.costs;

import io.stampede.benchmarks.report.Options;
import io.stampede.benchmarks.report.Table;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.commons.logging.LogFactory;

/** {@code scripts/benchmark costs}. */
public final class Costs {

    private static final List<String> PARTS =
            List.of("memory", "hit", "waiter", "eviction", "pool", "statement", "distant", "fleet", "startup");
    private static final String USAGE = """
            Usage: scripts/benchmark costs [part...] [--nodes 4,100] [--redis cluster] [--client jedis]
                   [--threads virtual] [--scale 0.2]

            Parts: memory hit waiter eviction pool statement distant fleet startup redis local-hit local-miss
            The rows of redis can be named too: redis-miss-1 redis-miss-64 redis-miss-50 redis-miss-list
            redis-miss-tag redis-miss-batch redis-hit-record redis-hit-list redis-hit-many redis-evict
            So can those of local-hit: local-hit-simple, and likewise tags record list bean long-list future mono
            background batch get
            So can those of local-miss: local-miss-simple, and likewise unobserved direct tags future adopted
            batch list eviction, and virtual on JDK 21 or later
              --nodes   the sizes of fleet that the part fleet measures
              --redis   single or cluster, for the part redis
              --client  lettuce or jedis, for the part redis
              --threads platform or virtual, for the part redis. Virtual threads need JDK 21 or later.
              --scale   shrinks the numbers of entries and rounds, for a trial run""";

    private Costs() {}

    public static void main(String[] arguments) {
        Options options = new Options(arguments, USAGE, Set.of("--nodes", "--redis", "--client", "--threads"));
        List<String> chosen = options.chosen(Stream.of(PARTS, RedisCalls.NAMES, LocalHitTime.NAMES, LocalMisses.names())
                .flatMap(List::stream)
                .toList());
        List<String> parts = chosen.stream().filter(PARTS::contains).toList();
        List<String> sizes = options.list("--nodes", "4,100");
        sizes.forEach(size -> options.require(size.matches("[1-9][0-9]{0,2}"), "--nodes takes numbers from 1 to 999"));
        RedisCalls.check(options);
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
                    case "statement" -> StatementTime.measure(options, targets);
                    case "distant" -> DistantRedis.measure(options);
                    case "startup" -> StartupTime.measure(options);
                    default ->
                        FleetWork.measure(
                                options, sizes.stream().map(Integer::valueOf).toList());
                };
                table.print();
            }
            if (chosen.stream().anyMatch(RedisCalls.NAMES::contains)) {
                RedisCalls.measure(options, chosen, targets).print();
            }
            if (chosen.stream().anyMatch(LocalHitTime.NAMES::contains)) {
                LocalHitTime.measure(options, targets, chosen).print();
            }
            if (chosen.stream().anyMatch(LocalMisses.names()::contains)) {
                LocalMisses.measure(options, chosen, targets).print();
            }
        } catch (RuntimeException e) {
            // The nodes' threads would keep the process alive.
            LogFactory.getLog(Costs.class).error("The measurement broke down", e);
            System.exit(1);
        }
        targets.print();
    }
}
