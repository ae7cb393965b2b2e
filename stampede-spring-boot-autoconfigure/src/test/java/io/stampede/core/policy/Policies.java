package io.stampede.core.policy;

import java.util.Arrays;
import java.util.Map;
import java.util.stream.Collectors;

/** Makes policies for tests from properties such as {@code ttl=60s}. */
public final class Policies {

    private Policies() {}

    public static Policy of(String... properties) {
        Map<String, String> written = Arrays.stream(properties)
                .map(property -> property.split("=", 2))
                .collect(Collectors.toMap(parts -> parts[0], parts -> parts[1]));
        return Policy.of(
                "cache",
                "a test",
                setting -> SettingValue.of(setting.property(), written.get(setting.property())),
                true);
    }
}
