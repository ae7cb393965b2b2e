package io.stampede.spring.method;

import io.stampede.StampedeSafe;
import io.stampede.core.policy.Setting;
import io.stampede.core.policy.SettingValue;
import java.util.EnumMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.env.PropertyResolver;

/** Reads the annotation attributes that are settings, and resolves their placeholders. */
public final class AnnotationSettings {

    private AnnotationSettings() {}

    /** The settings whose attributes differ from the annotation's defaults, which all mean "not set". */
    static Map<Setting, SettingValue> settings(StampedeSafe safe, Operation operation, PropertyResolver properties) {
        MergedAnnotation<StampedeSafe> annotation = MergedAnnotation.from(safe);
        Map<Setting, SettingValue> settings = new EnumMap<>(Setting.class);
        for (Setting setting : Setting.values()) {
            String attribute = setting.camelCaseName();
            if (annotation.getValue(attribute).isPresent() && annotation.hasNonDefaultValue(attribute)) {
                String written = annotation.getValue(attribute).orElseThrow().toString();
                SettingValue value = resolve(attribute, written, operation, properties);
                if (value != null) {
                    settings.put(setting, value);
                }
            }
        }
        return settings;
    }

    /** The attribute's value with its placeholders resolved, or null if that is blank. */
    public static @Nullable SettingValue resolve(
            String attribute, String value, Operation operation, PropertyResolver properties) {
        String origin = attribute + " of " + operation;
        try {
            return SettingValue.of(origin, properties.resolveRequiredPlaceholders(value));
        } catch (IllegalArgumentException e) {
            throw new SettingValue(origin, value)
                    .refused("has a placeholder with no value", "Set that property, or give a default: ${name:value}.");
        }
    }
}
