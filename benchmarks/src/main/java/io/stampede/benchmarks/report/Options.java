package io.stampede.benchmarks.report;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** A command line of names and {@code --option value} pairs. A mistake prints the usage and ends the process. */
public final class Options {

    private final String usage;
    private final List<String> names = new ArrayList<>();
    private final Map<String, String> values = new HashMap<>();
    private final double scale;

    /** @param known the options other than {@code --scale} */
    public Options(String[] arguments, String usage, Set<String> known) {
        this.usage = usage;
        for (int i = 0; i < arguments.length; i++) {
            String argument = arguments[i];
            if (argument.equals("-h") || argument.equals("--help")) {
                System.out.println(usage);
                System.exit(0);
            } else if (!argument.startsWith("-")) {
                names.add(argument);
            } else {
                require(argument.equals("--scale") || known.contains(argument), "There is no option " + argument);
                require(i + 1 < arguments.length, argument + " needs a value");
                values.put(argument, arguments[++i]);
            }
        }
        String share = values.getOrDefault("--scale", "1");
        require(share.matches("1|0?\\.[0-9]*[1-9][0-9]*"), "--scale must be above 0 and at most 1");
        scale = Double.parseDouble(share);
    }

    /** Those named, or all if none is. A name also stands for all that begin with it and a hyphen. */
    public List<String> chosen(Collection<String> all) {
        List<String> given = new ArrayList<>();
        for (String name : names) {
            List<String> group =
                    all.stream().filter(each -> each.startsWith(name + "-")).toList();
            given.addAll(group.isEmpty() || all.contains(name) ? List.of(name) : group);
        }
        return among(given, all);
    }

    /** Those that the option lists, or all if it is absent. */
    public List<String> chosen(String option, Collection<String> all) {
        return among(list(option, ""), all);
    }

    public List<String> list(String option, String fallback) {
        String value = values.getOrDefault(option, fallback);
        return value.isEmpty() ? List.of() : List.of(value.split(",", -1));
    }

    public boolean isFullScale() {
        return scale == 1;
    }

    public int scaled(int count) {
        return (int) Math.max(1, Math.round(count * scale));
    }

    public Duration scaledSeconds(int seconds) {
        return Duration.ofMillis(scaled(1000 * seconds));
    }

    public void printHeading() {
        System.out.println("Measured on " + Table.machine() + "."
                + (isFullScale() ? "" : " **Shrunk to " + scale + ": the targets are meant for a full run.**"));
    }

    public void require(boolean condition, String mistake) {
        if (!condition) {
            System.err.println(mistake + ".\n\n" + usage);
            System.exit(2);
        }
    }

    private List<String> among(List<String> given, Collection<String> all) {
        given.forEach(name -> require(all.contains(name), "'" + name + "' is not one of " + String.join(", ", all)));
        return all.stream()
                .filter(name -> given.isEmpty() || given.contains(name))
                .toList();
    }
}
