package io.stampede.core.policy;

import java.time.Duration;
import java.util.Arrays;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import org.springframework.format.datetime.standard.DurationFormatterUtils;
import org.springframework.util.StringUtils;
import org.springframework.util.unit.DataSize;

/**
 * A setting as the user wrote it. Letter case and spaces make no difference to what it means.
 *
 * @param origin the property, or the attribute and method, that it came from
 */
public record SettingValue(String origin, String value) {

    static final Duration LONGEST = Duration.ofDays(3650);

    /** Returns null if the user left the setting out or blank. */
    public static @Nullable SettingValue of(String origin, @Nullable Object value) {
        return value == null || value.toString().isBlank()
                ? null
                : new SettingValue(origin, value.toString().strip());
    }

    /** The exception for a bad value. {@code why} continues the sentence {@code ttl is "60", which ...}. */
    public SetupException refused(String why, String fix) {
        return new SetupException(origin + " is \"" + value + "\", which " + why + ".", fix);
    }

    /** The text in lower case, with no spaces. */
    String compact() {
        return StringUtils.trimAllWhitespace(value).toLowerCase(Locale.ROOT);
    }

    /** A duration of zero or more. */
    public Duration duration() {
        String fix = "Write a whole number and a unit, such as 500ms, 60s, 5m, 1h or PT1M.";
        if (compact().matches("[+-]?[0-9.]*[1-9][0-9.]*")) {
            throw refused("has no unit", fix);
        }
        Duration duration;
        try {
            duration = DurationFormatterUtils.detectAndParse(compact());
        } catch (IllegalArgumentException e) {
            throw refused("is not a duration", fix);
        }
        if (duration.isNegative() || duration.compareTo(LONGEST) > 0) {
            throw refused("is not between zero and ten years", fix);
        }
        return duration;
    }

    /** A duration of a millisecond or more. */
    Duration positiveDuration() {
        return durationOfAtLeast(Duration.ofMillis(1));
    }

    /** A size above zero, such as 512KB. */
    public long bytes() {
        String fix = "Write a whole number above zero and a unit, such as 512KB or 8MB.";
        try {
            long bytes = DataSize.parse(value.toUpperCase(Locale.ROOT)).toBytes();
            if (bytes <= 0) {
                throw refused("is too small", fix);
            }
            return bytes;
        } catch (IllegalArgumentException e) {
            throw refused("is not a size", fix);
        }
    }

    public Duration durationOfAtLeast(Duration least) {
        Duration duration = duration();
        if (duration.compareTo(least) < 0) {
            throw refused("is too short", "Use " + least.toMillis() + "ms or more.");
        }
        return duration;
    }

    /** A finite number, at least {@code least}. */
    double number(int least) {
        String fix = "Use a number of " + least + " or more.";
        try {
            double number = Double.parseDouble(value);
            if (Double.isFinite(number) && number >= least) {
                return number;
            }
            throw refused("is out of range", fix);
        } catch (NumberFormatException e) {
            throw refused("is not a number", fix);
        }
    }

    <E extends Enum<E>> E oneOf(Class<E> type) {
        return Arrays.stream(type.getEnumConstants())
                .filter(constant -> constant.name().equalsIgnoreCase(value))
                .findFirst()
                .orElseThrow(
                        () -> refused("is unknown", "Use one of " + Arrays.toString(type.getEnumConstants()) + "."));
    }
}
