package io.stampede.core.policy;

import java.time.Duration;

/**
 * How widely refreshes are spread before {@code ttl}, so that keys which were loaded together do not fall due together.
 *
 * @param auto whether the width is worked out from the time that the upstream needs to load every key
 * @param share the width as a share of the {@code ttl}; unused if {@code auto} is set
 */
public record Jitter(boolean auto, double share) {

    public static final Jitter AUTO = new Jitter(true, 0);

    static Jitter parse(SettingValue text, Duration ttl) {
        String fix = "Use auto, a share of the ttl below 100% (20% or 0.2), a duration below the ttl (50s), or 0."
                + " Jitter never lengthens the ttl.";
        String compact = text.compact();
        if (compact.equals("auto")) {
            return AUTO;
        }
        double share;
        if (compact.matches("[0-9]*\\.?[0-9]+%?")) {
            share = Double.parseDouble(compact.replace("%", "")) / (compact.endsWith("%") ? 100 : 1);
        } else {
            try {
                share = (double) text.duration().toNanos() / ttl.toNanos();
            } catch (SetupException e) {
                throw text.refused("is not a jitter", fix);
            }
        }
        if (share >= 1) {
            throw text.refused("is as wide as the whole ttl or wider", fix);
        }
        return new Jitter(false, share);
    }

    @Override
    public String toString() {
        return auto ? "auto" : Math.round(share * 1000) / 10.0 + "%";
    }
}
