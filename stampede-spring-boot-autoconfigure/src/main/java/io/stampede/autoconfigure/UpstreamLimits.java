package io.stampede.autoconfigure;

import io.stampede.policy.Limits;
import io.stampede.policy.Rate;
import io.stampede.policy.Setting;
import io.stampede.policy.SettingValue;
import io.stampede.policy.SetupException;
import java.util.Map;
import java.util.TreeMap;

/** Checks what is set under {@code stampede.upstreams}. */
final class UpstreamLimits {

    /** The largest concurrency that may be set. An upstream that sets only a rate gets this one. */
    private static final int MAX_CONCURRENCY = 100_000;

    private UpstreamLimits() {}

    static Map<String, Limits> of(StampedeProperties properties) {
        Map<String, Limits> limits = new TreeMap<>();
        properties
                .upstreams()
                .forEach((name, upstream) -> limits.put(name, of(Setting.path("upstreams", name), upstream)));
        return limits;
    }

    private static Limits of(String path, StampedeProperties.Upstream upstream) {
        SettingValue rate = SettingValue.of(path + ".rate", upstream.rate());
        Integer concurrency = upstream.concurrency();
        if (concurrency == null && rate == null) {
            throw new SetupException(path + " limits nothing.", "Set " + path + ".concurrency, or " + path + ".rate.");
        }
        if (concurrency != null && (concurrency < 1 || concurrency > MAX_CONCURRENCY)) {
            throw new SettingValue(path + ".concurrency", concurrency.toString())
                    .refused("is out of range", "Use 1 to " + MAX_CONCURRENCY + ".");
        }
        if (upstream.queue() < 0) {
            throw new SettingValue(path + ".queue", Integer.toString(upstream.queue()))
                    .refused("is negative", "Use 0 or more.");
        }
        return new Limits(
                concurrency == null ? MAX_CONCURRENCY : concurrency,
                rate == null ? null : Rate.parse(rate),
                upstream.queue());
    }
}
