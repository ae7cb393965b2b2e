package io.stampede.benchmarks.costs;

import io.stampede.benchmarks.app.Contender;
import io.stampede.benchmarks.app.Node;
import io.stampede.benchmarks.app.Product;
import io.stampede.benchmarks.app.Source;
import io.stampede.benchmarks.report.Options;
import io.stampede.benchmarks.report.Table;
import java.lang.management.ManagementFactory;
import java.lang.ref.Reference;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.LongStream;

/** The heap that a local entry takes beyond its key and value. */
final class EntryMemory {

    private static final int TARGET = 200;

    /** Above the values whose boxes the JDK shares. */
    private static final long FIRST_KEY = 1000;

    private EntryMemory() {}

    static Table measure(Options options, Table targets) {
        int entries = options.scaled(1_000_000);
        double key = bytesPerKey(entries);
        Table table = new Table("Memory at %,d entries".formatted(entries), "", "Bytes an entry, beyond key and value");
        double ours = bytesPerEntry(Contender.LOCAL, entries) - key;
        table.add(Contender.LOCAL.label(), ours);
        table.add(Contender.CAFFEINE_SYNC.label(), bytesPerEntry(Contender.CAFFEINE_SYNC, entries) - key);
        targets.target("Bytes a LOCAL entry", Table.number(ours), "under " + TARGET, ours < TARGET);
        return table;
    }

    /** All entries hold the same object, so values take no room. */
    private static double bytesPerEntry(Contender contender, int entries) {
        Product value = Product.of(0, 0);
        AtomicLong loads = new AtomicLong();
        Source source = id -> {
            loads.incrementAndGet();
            return value;
        };
        try (Node node = Node.start(contender, source, Node.holding(entries + 1))) {
            node.catalog().find(0);
            long before = liveBytes();
            for (int pass = 0; pass < 2; pass++) {
                LongStream.range(FIRST_KEY, FIRST_KEY + entries).forEach(node.catalog()::find);
            }
            if (loads.get() != entries + 1) {
                throw new IllegalStateException(contender.label() + " did not keep every entry");
            }
            return (double) (liveBytes() - before) / entries;
        }
    }

    private static double bytesPerKey(int entries) {
        Object[] keys = new Object[entries];
        long before = liveBytes();
        Arrays.setAll(keys, index -> FIRST_KEY + index);
        try {
            return (double) (liveBytes() - before) / entries;
        } finally {
            Reference.reachabilityFence(keys);
        }
    }

    /** Several collections, since one may leave garbage in place rather than move what lives beside it. */
    private static long liveBytes() {
        return LongStream.range(0, 4)
                .map(round -> {
                    System.gc();
                    return ManagementFactory.getMemoryMXBean()
                            .getHeapMemoryUsage()
                            .getUsed();
                })
                .min()
                .orElseThrow();
    }
}
