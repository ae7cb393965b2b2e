package io.stampede.autoconfigure;

import io.stampede.core.policy.Limits;
import io.stampede.core.policy.Rate;
import io.stampede.core.policy.Setting;
import io.stampede.core.policy.SettingValue;
import io.stampede.core.policy.SetupException;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.springframework.util.NumberUtils;

/** Checks what is set under {@code stampede.upstreams}. */
final class UpstreamLimits {

    private static final int DEFAULT_QUEUE = 1000;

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
        SettingValue concurrency = SettingValue.of(path + ".concurrency", upstream.concurrency());
        if (concurrency == null && rate == null) {
            throw new SetupException(path + " limits nothing.", "Set " + path + ".concurrency, or " + path + ".rate.");
        }
        boolean automatic = concurrency != null && concurrency.value().equalsIgnoreCase("auto");
        int queue = Objects.requireNonNullElse(upstream.queue(), automatic ? Limits.AUTOMATIC.queue() : DEFAULT_QUEUE);
        if (queue < 0) {
            throw new SettingValue(path + ".queue", Integer.toString(queue)).refused("is negative", "Use 0 or more.");
        }
        return new Limits(
                concurrency == null || automatic ? Limits.MAX_CONCURRENCY : number(concurrency),
                rate == null ? null : Rate.parse(rate),
                queue,
                automatic);
    }

    private static int number(SettingValue concurrency) {
        String fix = "Use 1 to " + Limits.MAX_CONCURRENCY + ", or auto.";
        int number;
        try {
            number = NumberUtils.parseNumber(concurrency.value(), Integer.class);
        } catch (NumberFormatException e) {
            throw concurrency.refused("is not a whole number", fix);
        }
        if (number < 1 || number > Limits.MAX_CONCURRENCY) {
            throw concurrency.refused("is out of range", fix);
        }
        return number;
    }
}
