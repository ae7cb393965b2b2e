package io.stampede.autoconfigure;

import io.stampede.Mode;
import io.stampede.core.cache.Caches;
import io.stampede.core.cache.Upstream;
import io.stampede.core.policy.Policy;
import io.stampede.core.policy.Setting;
import io.stampede.core.policy.SettingValue;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds what is written for a cache. Its own property comes first, then the annotation, then {@code stampede.defaults}.
 */
final class SettingLookup {

    private final StampedeProperties properties;
    private final Map<String, CacheProperties> byRelaxedName = new HashMap<>();

    SettingLookup(StampedeProperties properties) {
        this.properties = properties;
        properties.caches().forEach((name, own) -> byRelaxedName.putIfAbsent(Setting.relaxed(name), own));
    }

    StampedeProperties properties() {
        return properties;
    }

    @Nullable
    CacheProperties own(String name) {
        return byRelaxedName.isEmpty() ? null : byRelaxedName.get(Setting.relaxed(name));
    }

    Function<Setting, @Nullable SettingValue> of(String name, Map<Setting, SettingValue> attributes) {
        CacheProperties own = own(name);
        return setting -> {
            SettingValue text = valueIn(own, name, setting);
            text = text == null ? attributes.get(setting) : text;
            return text != null
                    ? text
                    : SettingValue.of(
                            "stampede.defaults." + setting.property(),
                            properties.defaults().get(setting));
        };
    }

    private static @Nullable SettingValue valueIn(@Nullable CacheProperties own, String name, Setting setting) {
        return own == null ? null : SettingValue.of(setting.of(name), own.get(setting));
    }

    private <T> @Nullable T ownOrDefault(String name, Function<CacheProperties, @Nullable T> property) {
        CacheProperties own = own(name);
        T value = own == null ? null : property.apply(own);
        return value != null ? value : property.apply(properties.defaults());
    }

    /** Whether the defaults, or the properties of any cache, set this flag. */
    boolean isTrueAnywhere(Function<CacheProperties, @Nullable Boolean> flag) {
        return Stream.concat(Stream.of(properties.defaults()), properties.caches().values().stream())
                .anyMatch(cache -> Boolean.TRUE.equals(flag.apply(cache)));
    }

    /** The default does not reach a programmatic cache, whose values Stampede is to hold. */
    boolean adopts(String name) {
        CacheProperties own = own(name);
        Boolean adopt = (own != null && own.programmatic()) ? own.adopt() : ownOrDefault(name, CacheProperties::adopt);
        return Boolean.TRUE.equals(adopt);
    }

    boolean isTurnedOff(String name) {
        return Boolean.FALSE.equals(ownOrDefault(name, CacheProperties::enabled));
    }

    boolean turnsAnyOff() {
        return byRelaxedName.keySet().stream().anyMatch(this::isTurnedOff);
    }

    boolean isLocal(String name) {
        return ownOrDefault(name, CacheProperties::mode) == Mode.LOCAL;
    }

    Policy policy(String name, String owner, Function<Setting, @Nullable SettingValue> written, boolean redis) {
        Policy policy = Policy.of(name, owner, written, redis);
        CacheProperties own = own(name);
        for (Setting each : Setting.values()) {
            each.requireEffect(name, policy, setting -> valueIn(own, name, setting));
        }
        return policy;
    }

    /** An upstream that is declared under the name {@code none} is an upstream like any other. */
    @Nullable
    Upstream upstream(Function<Setting, @Nullable SettingValue> written, Caches caches) {
        SettingValue name = written.apply(Setting.UPSTREAM);
        if (name == null) {
            return null;
        }
        Upstream declared = caches.upstreams().stream()
                .filter(each -> Setting.relaxed(each.name()).equals(Setting.relaxed(name.value())))
                .findFirst()
                .orElse(null);
        if (declared == null && !name.value().equalsIgnoreCase("none")) {
            throw name.refused(
                    "is not one of the upstreams " + properties.upstreams().keySet(),
                    "Set " + Setting.path("upstreams", name.value()) + ".concurrency, or correct the name.");
        }
        return declared;
    }
}
