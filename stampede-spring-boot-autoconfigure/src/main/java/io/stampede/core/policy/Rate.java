package io.stampede.core.policy;

import java.time.Duration;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A quota: at most {@code loads} begin in any window of {@code period}. */
public record Rate(int loads, Duration period) {

    private static final int MAX_LOADS = 100_000;
    private static final Pattern FORM = Pattern.compile("([0-9]{1,9})/(.+)");

    public static Rate parse(SettingValue text) {
        String fix = "Write 1 to " + MAX_LOADS + " loads, a slash and a duration, such as 600/1m or 10/s.";
        Matcher parts = FORM.matcher(text.compact());
        if (!parts.matches()) {
            throw text.refused("is not a rate", fix);
        }
        int loads = Integer.parseInt(parts.group(1));
        if (loads < 1 || loads > MAX_LOADS) {
            throw text.refused("is out of range", fix);
        }
        String period = parts.group(2).matches("ms|[smhd]") ? "1" + parts.group(2) : parts.group(2);
        return new Rate(loads, new SettingValue("The period of " + text.origin(), period).positiveDuration());
    }

    /**
     * How long a permit counts against the quota: a little over the period, because a load reaches the upstream a
     * moment after its permit is granted, and the quota must hold where it arrives.
     */
    public long windowNanos() {
        long period = this.period.toNanos();
        return period + Math.min(period / 20, Duration.ofMillis(250).toNanos());
    }
}
