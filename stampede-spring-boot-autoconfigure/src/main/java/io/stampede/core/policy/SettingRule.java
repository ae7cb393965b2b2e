package io.stampede.core.policy;

import java.time.Duration;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Turns what the user wrote for one setting into its value. The factories here are for settings that stand alone. A
 * setting that depends on another has its rule in {@link SettingResolver}.
 */
@FunctionalInterface
interface SettingRule {

    /**
     * Returns the setting's value, or null if it has none.
     *
     * @param cache gives the other settings of the same cache
     * @param written null if the user left the setting out
     * @throws SetupException if the text is malformed or out of range
     */
    @Nullable
    Object apply(SettingResolver cache, @Nullable SettingValue written);

    static SettingRule parsed(Function<SettingValue, Object> parser, @Nullable Object defaultValue) {
        return (cache, written) -> written == null ? defaultValue : parser.apply(written);
    }

    /** Any text, with no default. */
    static SettingRule text() {
        return parsed(SettingValue::value, null);
    }

    /** Spring Boot has already turned {@code yes} or {@code on} into {@code true}, and has refused any other word. */
    static SettingRule flag(boolean defaultValue) {
        return parsed(written -> Boolean.parseBoolean(written.value()), defaultValue);
    }

    static SettingRule duration(Duration defaultValue) {
        return parsed(SettingValue::duration, defaultValue);
    }

    static SettingRule positiveDuration(Duration defaultValue) {
        return parsed(SettingValue::positiveDuration, defaultValue);
    }
}
