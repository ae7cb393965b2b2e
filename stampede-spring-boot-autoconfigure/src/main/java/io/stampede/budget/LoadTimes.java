package io.stampede.budget;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.StringJoiner;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

/**
 * How long an upstream's loads have lately taken, and how many have failed, at each <em>level</em> of concurrency. Level 0
 * is up to about 4 loads at a time, and each further level is √2 times the one before. Times are kept as the logarithms of
 * milliseconds, so that one very slow load cannot outweigh the rest.
 *
 * <p>A table is also a change to an older table: each {@link Row} says how much of the older row it keeps. So a node can
 * send Redis the table of its newest loads, and Redis merges it with one multiplication and one addition for each figure.
 *
 * <p>A table never changes.
 */
public final class LoadTimes {

    public static final LoadTimes EMPTY = new LoadTimes(List.of());

    static final int FLOOR = 4;

    /** A weight that is too small to take a mean of. */
    static final double NO_WEIGHT = 0.01;

    private static final int LEVELS = 30;

    /** This is added to every time, so that a difference of a few milliseconds never looks like a multiple. */
    private static final double PADDING_MILLIS = 20;

    /** A level remembers about so many loads, or twice its concurrency if that is more. */
    private static final int REMEMBERED = 48;

    /**
     * The loads at one level. Older ones have less weight, so the counts are fractions.
     *
     * @param loads those that returned. Only their times are in the sums, since a failure can be quick for any reason.
     * @param keeps the weight that is left to whatever came before these loads
     */
    record Row(double loads, double sum, double squares, double failures, double keeps) {

        static final Row NONE = new Row(0, 0, 0, 0, 1);

        double mean() {
            return sum / loads;
        }

        double ended() {
            return loads + failures;
        }

        Row then(Row newer) {
            double weight = newer.keeps;
            return new Row(
                    loads * weight + newer.loads,
                    sum * weight + newer.sum,
                    squares * weight + newer.squares,
                    failures * weight + newer.failures,
                    keeps * weight);
        }

        Row plus(Row other) {
            return new Row(loads + other.loads, sum + other.sum, squares + other.squares, failures + other.failures, 1);
        }
    }

    private final List<Row> rows;

    private LoadTimes(List<Row> rows) {
        this.rows = rows;
    }

    /** The number of loads at a time that a level stands for. */
    static int concurrencyOf(int level) {
        return (int) Math.round((FLOOR << (level / 2)) * (level % 2 == 0 ? 1 : Math.sqrt(2)));
    }

    /** The nearest level. The bound between two levels is the fourth root of 2 above the lower one. */
    static int levelOf(double concurrency) {
        int level = 0;
        while (level < LEVELS - 1 && concurrencyOf(level) * 1.19 < concurrency) {
            level++;
        }
        return level;
    }

    static long nanosOf(double logarithm) {
        return Math.max(1, (long) ((Math.exp(logarithm) - PADDING_MILLIS) * 1e6));
    }

    /**
     * The table of one load.
     *
     * @param weight 1, or less for a load that says little
     */
    static LoadTimes ofLoad(int level, long nanos, boolean failed, double weight) {
        double log = Math.log(PADDING_MILLIS + (double) nanos / 1e6);
        double keeps = 1 - weight / Math.max(REMEMBERED, 2 * concurrencyOf(level));
        List<Row> rows = new ArrayList<>(Collections.nCopies(level, Row.NONE));
        rows.add(
                failed ? new Row(0, 0, 0, weight, keeps) : new Row(weight, weight * log, weight * log * log, 0, keeps));
        return new LoadTimes(rows);
    }

    /** The change that leaves this much weight to each of the chosen levels of this table. */
    LoadTimes ageing(double keeps, IntPredicate chosen) {
        Row aged = new Row(0, 0, 0, 0, keeps);
        return new LoadTimes(IntStream.range(0, levels())
                .mapToObj(level -> chosen.test(level) ? aged : Row.NONE)
                .toList());
    }

    /** This table, with newer loads added. heartbeat.lua does the same. */
    public LoadTimes then(LoadTimes newer) {
        int levels = Math.max(levels(), newer.levels());
        List<Row> merged = new ArrayList<>(levels);
        for (int level = 0; level < levels; level++) {
            merged.add(row(level).then(newer.row(level)));
        }
        return new LoadTimes(merged);
    }

    int levels() {
        return rows.size();
    }

    Row row(int level) {
        return level < rows.size() ? rows.get(level) : Row.NONE;
    }

    /** The sum of the rows up to and including this level. */
    Row upTo(int highest) {
        Row sum = Row.NONE;
        for (int level = 0; level <= highest; level++) {
            sum = sum.plus(row(level));
        }
        return sum;
    }

    /** The variance of the times within their levels. {@code prior} counts as much as one load. */
    double variance(double prior) {
        double squares = prior;
        double freedom = 1;
        for (Row row : rows) {
            if (row.loads > 1) {
                squares += Math.max(0, row.squares - row.sum * row.mean());
                freedom += row.loads - 1;
            }
        }
        return squares / freedom;
    }

    public boolean isEmpty() {
        return rows.isEmpty();
    }

    /** Five numbers for each level from 0 up, in the order of {@link Row}, with spaces between them. */
    public String format() {
        StringJoiner text = new StringJoiner(" ");
        for (Row row : rows) {
            for (double figure : new double[] {row.loads, row.sum, row.squares, row.failures, row.keeps}) {
                text.add(figure < 1e-9 ? "0" : Float.toString((float) figure));
            }
        }
        return text.toString();
    }

    /** Reads what {@link #format} wrote. Any other text gives an empty table. */
    public static LoadTimes parse(String text) {
        String[] words = text.split(" ", -1);
        if (words.length % 5 != 0 || words.length > 5 * LEVELS) {
            return EMPTY;
        }
        List<Row> rows = new ArrayList<>();
        try {
            for (int i = 0; i < words.length; i += 5) {
                rows.add(new Row(
                        figure(words[i]),
                        figure(words[i + 1]),
                        figure(words[i + 2]),
                        figure(words[i + 3]),
                        figure(words[i + 4])));
            }
        } catch (NumberFormatException e) {
            return EMPTY;
        }
        return new LoadTimes(rows);
    }

    private static double figure(String word) {
        double figure = Double.parseDouble(word);
        if (!(figure >= 0 && figure < 1e12)) {
            throw new NumberFormatException(word);
        }
        return figure;
    }
}
