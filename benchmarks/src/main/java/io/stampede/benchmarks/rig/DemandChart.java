package io.stampede.benchmarks.rig;

import io.stampede.benchmarks.report.Table;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Upstream demand over time, in one panel for each contender, all on the same scales. It has no background, and uses
 * only middle tones, so that it reads on light and dark pages alike.
 */
final class DemandChart {

    private static final int COLUMNS = 3;
    private static final int PANEL_WIDTH = 300;
    private static final int PANEL_HEIGHT = 160;
    private static final int HEADER = 56;
    private static final int PLOT_LEFT = 42;
    private static final int PLOT_WIDTH = 240;
    private static final int PLOT_BOTTOM = 128;
    private static final int PLOT_HEIGHT = 84;
    private static final String TEXT = "#737d8a";
    private static final String OURS = "#2f81f7";
    private static final String PEERS = "#c9741a";
    private static final String CAPACITY = "#e5484d";

    private final List<Trial> trials;
    private final int samples;
    private final int highest;
    private final StringBuilder svg = new StringBuilder();

    DemandChart(List<Trial> trials) {
        this.trials = trials;
        samples = trials.stream()
                .mapToInt(trial -> trial.upstream().samples().size())
                .min()
                .orElseThrow();
        highest = trials.stream().mapToInt(trial -> trial.upstream().peak()).reduce(1000, Math::max);
    }

    String svg() {
        int width = COLUMNS * PANEL_WIDTH;
        int height = HEADER + (trials.size() + COLUMNS - 1) / COLUMNS * PANEL_HEIGHT;
        String title = "Calls running or queued at the upstream when keys expire together";
        svg.setLength(0);
        add(
                "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' viewBox='0 0 %1$d %2$d' role='img'"
                        + " font-family='Helvetica,Arial,sans-serif' font-size='11' fill='%s'>",
                width, height, TEXT);
        add("<title>%s</title>", title);
        add("<text x='6' y='20' font-size='16' font-weight='bold'>%s</text>", title);
        add(
                "<text x='6' y='39' font-size='12'>%s. Four nodes, log scale. <tspan fill='%s'>Dashed: its capacity of %d.</tspan></text>",
                trials.get(0).scenario().title(), CAPACITY, Upstream.CAPACITY);
        for (int i = 0; i < trials.size(); i++) {
            add("<g transform='translate(%d %d)'>", i % COLUMNS * PANEL_WIDTH, HEADER + i / COLUMNS * PANEL_HEIGHT);
            panel(trials.get(i));
            add("</g>");
        }
        add("</svg>");
        return svg.toString();
    }

    private void panel(Trial trial) {
        String colour = trial.contender().isStampede() ? OURS : PEERS;
        add(
                "<text x='6' y='16' font-size='13' font-weight='bold' fill='%s'>%s</text>",
                colour, trial.contender().label());
        add(
                "<text x='6' y='32' font-size='12'>peak %,d; %s of reads waited</text>",
                trial.upstream().peak(), Table.percent(trial.reads().waitingShare()));
        axes();
        List<Integer> demand = trial.upstream().samples();
        String line = IntStream.range(0, samples)
                .mapToObj(i -> String.format(Locale.ROOT, "V%.1fH%.1f", y(demand.get(i)), x(i + 1)))
                .collect(Collectors.joining());
        add(
                "<path d='M%d %d%sV%2$d' fill='%s' fill-opacity='.3' stroke='%4$s' stroke-width='1.2'/>",
                PLOT_LEFT, PLOT_BOTTOM, line, colour);
        add(
                "<path d='M%d %.1fh%d' stroke='%s' stroke-width='1.2' stroke-dasharray='5 3'/>",
                PLOT_LEFT, y(Upstream.CAPACITY), PLOT_WIDTH, CAPACITY);
    }

    private void axes() {
        for (int demand : List.of(0, Upstream.CAPACITY, 100, 1000)) {
            add("<path d='M%d %.1fh%d' stroke='%s' stroke-opacity='.3'/>", PLOT_LEFT, y(demand), PLOT_WIDTH, TEXT);
            add("<text x='%d' y='%.1f' text-anchor='end'>%,d</text>", PLOT_LEFT - 5, y(demand) + 4, demand);
        }
        long perSecond = Duration.ofSeconds(1).dividedBy(Upstream.SAMPLE);
        for (long second = 0; second * perSecond <= samples; second += 15) {
            add(
                    "<text x='%.1f' y='%d' text-anchor='middle'>%d s</text>",
                    x(second * perSecond), PLOT_BOTTOM + 15, second);
        }
    }

    private double x(long sample) {
        return PLOT_LEFT + (double) PLOT_WIDTH * sample / samples;
    }

    private double y(int demand) {
        return PLOT_BOTTOM - PLOT_HEIGHT * Math.log1p(demand) / Math.log1p(highest);
    }

    @SuppressWarnings("AnnotateFormatMethod") // the annotation is not among our dependencies
    private void add(String format, Object... arguments) {
        svg.append(String.format(Locale.ROOT, format, arguments)).append('\n');
    }
}
