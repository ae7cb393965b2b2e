package io.stampede.benchmarks.report;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A Markdown table under a heading, padded so that it also reads well in a terminal. */
public final class Table {

    private final String title;
    private final List<List<String>> rows = new ArrayList<>();

    public Table(String title, String... columns) {
        this.title = title;
        rows.add(List.of(columns));
    }

    /** A table for {@link #target} rows. */
    public static Table ofTargets() {
        return new Table("Targets", "Measure", "Measured", "Target", "Verdict");
    }

    public void add(Object... cells) {
        rows.add(Stream.of(cells).map(Table::text).toList());
    }

    public synchronized void target(String measure, String measured, String target, boolean met) {
        add(measure, measured, target, met ? "met" : "**missed**");
    }

    /** Prints nothing if there are no rows. */
    public void print() {
        if (rows.size() == 1) {
            return;
        }
        int[] widths = IntStream.range(0, rows.get(0).size())
                .map(column ->
                        rows.stream().mapToInt(row -> row.get(column).length()).reduce(3, Math::max))
                .toArray();
        List<List<String>> lines = new ArrayList<>(rows);
        lines.add(1, IntStream.of(widths).mapToObj("-"::repeat).toList());
        System.out.println("\n### " + title + "\n");
        for (List<String> line : lines) {
            System.out.println(IntStream.range(0, widths.length)
                    .mapToObj(column -> ("%-" + widths[column] + "s").formatted(line.get(column)))
                    .collect(Collectors.joining(" | ", "| ", " |")));
        }
    }

    /** About three significant digits, or all of a large number's. */
    public static String number(double value) {
        double size = Math.abs(value);
        if (size < 0.005) {
            return "0";
        }
        return Double.isNaN(value)
                ? "-"
                : String.format(Locale.ROOT, size >= 100 ? "%,.0f" : size >= 10 ? "%.1f" : "%.2f", value);
    }

    public static String time(double nanos) {
        if (Double.isNaN(nanos)) {
            return "-";
        }
        return nanos >= 1e9
                ? number(nanos / 1e9) + " s"
                : nanos >= 1e6 ? number(nanos / 1e6) + " ms" : number(nanos / 1e3) + " us";
    }

    public static String percent(double share) {
        return share > 0 && share < 0.001
                ? String.format(Locale.ROOT, "%.3f%%", 100 * share)
                : number(100 * share) + "%";
    }

    public static String times(double ratio) {
        return number(ratio) + " x";
    }

    /** What the figures were measured on. */
    public static String machine() {
        return "%d %s cores, %s, JDK %s"
                .formatted(
                        Runtime.getRuntime().availableProcessors(),
                        System.getProperty("os.arch"),
                        System.getProperty("os.name"),
                        Runtime.version());
    }

    private static String text(Object cell) {
        if (cell instanceof Long || cell instanceof Integer) {
            return String.format(Locale.ROOT, "%,d", ((Number) cell).longValue());
        }
        return cell instanceof Double value ? number(value) : cell.toString();
    }
}
