package io.stampede.benchmarks.entities;

import io.stampede.benchmarks.app.Contender;
import io.stampede.benchmarks.app.Node;
import io.stampede.benchmarks.app.Product;
import io.stampede.benchmarks.app.Source;
import io.stampede.benchmarks.costs.Turns;
import io.stampede.benchmarks.report.Options;
import io.stampede.benchmarks.report.Table;
import io.stampede.benchmarks.report.Timings;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.ObjLongConsumer;

/** {@code scripts/benchmark entities}: hits and misses of JPA entities in {@code LOCAL}, from one thread. */
public final class Entities {

    private static final String USAGE = """
            Usage: scripts/benchmark entities [hit] [miss] [--scale 0.2]

              --scale  shrinks the number of turns, for a trial run""";

    private static final int ENTRIES = 500;
    private static final int HIT_KEYS = 100;
    private static final int HIT_TURNS = 600;
    private static final int MISS_TURNS = 250;

    /** @param calls in one turn */
    private record Row(String label, int calls, ObjLongConsumer<Library> call) {}

    private static final List<Row> ROWS = List.of(
            new Row("one entity", 100, Library::book),
            new Row(BookRepository.SHELF_SIZE + " entities, each with a fetched relation", 10, Library::shelf));

    private final Table table = new Table("JPA entities in one process", "", "Stampede", "@Cacheable", "As fast");
    private long nextKey = HIT_KEYS;
    private long loads;
    private long expectedLoads;

    private final Source source = id -> {
        loads++;
        return new Product(id, "", 0, 0);
    };

    private Entities() {}

    public static void main(String[] arguments) {
        Options options = new Options(arguments, USAGE, Set.of());
        List<String> parts = options.chosen(List.of("hit", "miss"));
        options.printHeading();
        new Entities().run(options, parts).print();
    }

    private Table run(Options options, List<String> parts) {
        try (Node ours = start(Contender.LOCAL, Library.SafeLibrary.class);
                Node peer = start(Contender.CAFFEINE, Library.PlainLibrary.class)) {
            // The hits come first, because the misses push their keys out.
            for (String part : parts) {
                time(part, options.scaled(part.equals("hit") ? HIT_TURNS : MISS_TURNS), ours, peer);
            }
        }
        if (loads != expectedLoads) {
            throw new IllegalStateException(expectedLoads + " keys should have been loaded, and " + loads + " were");
        }
        return table;
    }

    private Node start(Contender contender, Class<?> cached) {
        Node node = Node.start(
                contender, source, Node.holding(ENTRIES), BookRepository.Database.class, BookRepository.class, cached);
        node.context().getBean(BookRepository.class).fill();
        Library library = node.context().getBean(Library.class);
        for (long key = 0; key < HIT_KEYS; key++) {
            library.book(key);
            if (library.shelf(key).size() != BookRepository.SHELF_SIZE) {
                throw new IllegalStateException("Shelf " + key + " is not full");
            }
            expectedLoads += 2;
        }
        return node;
    }

    private void time(String part, int count, Node ours, Node peer) {
        Turns turns = new Turns();
        for (Row row : ROWS) {
            turns.add("ours " + row.label, 1, () -> {}, turn(row, ours, part.equals("miss")));
            turns.add("peer " + row.label, 1, () -> {}, turn(row, peer, part.equals("miss")));
        }
        Map<String, Timings> timings = turns.run(count);
        for (Row row : ROWS) {
            double our = median(timings, "ours " + row.label) / row.calls;
            double their = median(timings, "peer " + row.label) / row.calls;
            table.add("A " + part + " of " + row.label, Table.time(our), Table.time(their), Table.times(their / our));
        }
    }

    private Runnable turn(Row row, Node node, boolean miss) {
        Library library = node.context().getBean(Library.class);
        return () -> {
            for (int i = 0; i < row.calls; i++) {
                long key = nextKey++;
                row.call.accept(library, miss ? key : key % HIT_KEYS);
            }
            expectedLoads += miss ? row.calls : 0;
        };
    }

    private static double median(Map<String, Timings> timings, String label) {
        return Objects.requireNonNull(timings.get(label)).median();
    }
}
