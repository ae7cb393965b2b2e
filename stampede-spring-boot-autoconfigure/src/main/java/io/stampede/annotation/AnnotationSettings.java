package io.stampede.annotation;

import io.stampede.Mode;
import io.stampede.Refresh;
import io.stampede.StampedeSafe;
import io.stampede.intercept.InterceptorContext;
import io.stampede.policy.Setting;
import io.stampede.policy.SettingValue;
import java.util.EnumMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads the attributes of annotations that are settings, with their placeholders resolved. */
public final class AnnotationSettings {

    private AnnotationSettings() {}

    /** Those that the annotation sets. */
    public static Map<Setting, SettingValue> settings(
            StampedeSafe safe, Operation operation, InterceptorContext interceptorContext) {
        Map<Setting, SettingValue> settings = new EnumMap<>(Setting.class);
        Map.of(
                        Setting.TTL, Map.entry("ttl", safe.ttl()),
                        Setting.BETA, Map.entry("beta", safe.beta() == Double.MIN_VALUE ? "" : "" + safe.beta()),
                        Setting.JITTER, Map.entry("jitter", safe.jitter()),
                        Setting.MODE,
                                Map.entry(
                                        "mode",
                                        safe.mode() == Mode.AUTO
                                                ? ""
                                                : safe.mode().name()),
                        Setting.REFRESH,
                                Map.entry(
                                        "refresh",
                                        safe.refresh() == Refresh.AUTO
                                                ? ""
                                                : safe.refresh().name()),
                        Setting.UPSTREAM, Map.entry("upstream", safe.upstream()),
                        Setting.STALE_WHILE_REVALIDATE, Map.entry("staleWhileRevalidate", safe.staleWhileRevalidate()),
                        Setting.STALE_IF_ERROR, Map.entry("staleIfError", safe.staleIfError()))
                .forEach((setting, attribute) -> settings.compute(
                        setting,
                        (unused, absent) ->
                                text(attribute.getKey(), attribute.getValue(), operation, interceptorContext)));
        return settings;
    }

    /** Null if the attribute is blank. */
    public static @Nullable SettingValue text(
            String attribute, String value, Operation operation, InterceptorContext interceptorContext) {
        String origin = attribute + " of " + operation;
        try {
            return SettingValue.of(origin, interceptorContext.environment().resolveRequiredPlaceholders(value));
        } catch (IllegalArgumentException e) {
            throw new SettingValue(origin, value)
                    .refused("has a placeholder with no value", "Set that property, or give a default: ${name:value}.");
        }
    }
}
