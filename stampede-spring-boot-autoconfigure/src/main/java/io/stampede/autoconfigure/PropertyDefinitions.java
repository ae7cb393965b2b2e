package io.stampede.autoconfigure;

import io.stampede.Mode;
import io.stampede.engine.Caches;
import io.stampede.engine.NamedCache;
import io.stampede.engine.Upstream;
import io.stampede.intercept.CacheDefinitions;
import io.stampede.local.LocalBackend;
import io.stampede.policy.Policy;
import io.stampede.policy.Setting;
import io.stampede.policy.SettingValue;
import io.stampede.policy.SetupException;
import io.stampede.store.Backend;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * Opens caches. For each setting, the cache's own property comes first, then the annotation, then {@code
 * stampede.defaults}.
 *
 * <p>Threads may use this class at the same time, and it has no lock. The first declaration of a name is recorded
 * before its cache is opened, and any later one must have the same policy.
 *
 * <p>A cache that is turned off is opened too, even if no method declares it, so that its evictions reach the nodes on
 * which it is on.
 */
final class PropertyDefinitions implements CacheDefinitions {

    private static final Log log = LogFactory.getLog(PropertyDefinitions.class);

    /** @param owner the method, or the property, that declared the cache */
    private record Declaration(String owner, Policy policy, Function<Setting, @Nullable SettingValue> settings) {}

    private final StampedeProperties properties;
    private final Caches caches;
    private final LocalBackend local;
    private final @Nullable SharedBackend redis;
    private final Map<String, Declaration> declarations = new ConcurrentHashMap<>();

    /** @param redis null if the application has none */
    PropertyDefinitions(
            StampedeProperties properties, Caches caches, LocalBackend local, @Nullable SharedBackend redis) {
        this.properties = properties;
        this.caches = caches;
        this.local = local;
        this.redis = redis;
    }

    @Override
    public NamedCache define(String name, String owner, Map<Setting, SettingValue> attributes) {
        CacheProperties own = propertiesOf(name);
        Function<Setting, @Nullable SettingValue> settings = setting -> {
            SettingValue text = own == null ? null : SettingValue.of(setting.of(name), own.get(setting));
            text = text == null ? attributes.get(setting) : text;
            return text != null
                    ? text
                    : SettingValue.of(
                            "stampede.defaults." + setting.property(),
                            properties.defaults().get(setting));
        };
        if (isTurnedOff(own)) {
            return openTurnedOff(name, owner, settings);
        }
        Policy policy = Policy.of(name, owner, settings, redis != null);
        if (own != null && own.softTimeout() != null && policy.softTimeout() == null) {
            throw new SettingValue(Setting.SOFT_TIMEOUT.of(name), own.softTimeout())
                    .refused("works only with refresh BACKGROUND", "Set " + Setting.REFRESH.of(name) + "=background.");
        }
        Upstream upstream = upstream(settings.apply(Setting.UPSTREAM));
        Declaration first = declarations.computeIfAbsent(name, unused -> new Declaration(owner, policy, settings));
        if (!first.policy.equals(policy)) {
            throw new SetupException(
                    "Cache '" + name + "' has different settings on " + first.owner + " and " + owner + ": "
                            + differences(first.settings, settings) + ".",
                    "Give them the same settings, set those under " + Setting.path("caches", name)
                            + ", or use two names.");
        }
        return caches.open(name, policy, backend(name, policy), upstream);
    }

    private @Nullable CacheProperties propertiesOf(String name) {
        return properties.caches().entrySet().stream()
                .filter(each -> isSameName(each.getKey(), name))
                .map(Map.Entry::getValue)
                .findFirst()
                .orElse(null);
    }

    private boolean isLeftToSpring(String name) {
        CacheProperties own = propertiesOf(name);
        return own != null && Boolean.FALSE.equals(own.adopt());
    }

    private boolean isTurnedOff(@Nullable CacheProperties own) {
        Boolean enabled = own == null ? null : own.enabled();
        return Boolean.FALSE.equals(
                enabled != null ? enabled : properties.defaults().enabled());
    }

    /** The profile that turns a cache off may also lack its ttl, its upstream, its serializer or Redis. */
    private NamedCache openTurnedOff(String name, String owner, Function<Setting, @Nullable SettingValue> settings) {
        Function<Setting, @Nullable SettingValue> needed = setting -> switch (setting) {
            case TTL -> Objects.requireNonNullElse(settings.apply(setting), new SettingValue(setting.of(name), "1d"));
            case MODE -> redis == null ? null : settings.apply(setting);
            case UPSTREAM, SERIALIZER -> null;
            default -> settings.apply(setting);
        };
        Policy policy = Policy.of(name, owner, needed, redis != null);
        NamedCache cache = caches.open(name, policy, backend(name, policy), null);
        // This store stays empty. Opening it tells the backend of the cache.
        cache.typedCache(Object.class);
        return cache;
    }

    @Override
    public @Nullable NamedCache defineIfTurnedOff(String name) {
        CacheProperties own = propertiesOf(name);
        return own != null && isTurnedOff(own) ? define(name, Setting.path("caches", name), Map.of()) : null;
    }

    @Override
    public @Nullable NamedCache defineIfAdopted(String name) {
        CacheProperties own = propertiesOf(name);
        return own != null && Boolean.TRUE.equals(own.adopt())
                ? define(name, "The adopted cache '" + name + "'", Map.of())
                : null;
    }

    private Backend backend(String name, Policy policy) {
        if (redis == null || (policy.mode() == Mode.LOCAL && !policy.fleetEvictions())) {
            return local;
        }
        if (policy.mode() != Mode.LOCAL) {
            return redis.join();
        }
        try {
            return redis.relaying(local);
        } catch (SetupException e) {
            throw new SetupException(
                    "The LOCAL cache '" + name + "' shares its evictions through Redis. " + e.problem(),
                    e.fix() + " Or keep evictions on each node, with " + Setting.FLEET_EVICTIONS.of(name)
                            + "=false or stampede.defaults." + Setting.FLEET_EVICTIONS.property() + "=false.",
                    e);
        }
    }

    private static String differences(
            Function<Setting, @Nullable SettingValue> one, Function<Setting, @Nullable SettingValue> other) {
        return Arrays.stream(Setting.values())
                .filter(setting -> !written(one.apply(setting)).equals(written(other.apply(setting))))
                .map(setting -> setting.property() + " " + written(one.apply(setting)) + " and "
                        + written(other.apply(setting)))
                .collect(Collectors.joining(", "));
    }

    private static String written(@Nullable SettingValue text) {
        return text == null ? "unset" : "\"" + text.value() + "\"";
    }

    /** An upstream that is declared under the name {@code none} is an upstream like any other. */
    private @Nullable Upstream upstream(@Nullable SettingValue name) {
        if (name == null) {
            return null;
        }
        Upstream declared = caches.upstreams().stream()
                .filter(each -> isSameName(each.name(), name.value()))
                .findFirst()
                .orElse(null);
        if (declared == null && !name.value().equalsIgnoreCase("none")) {
            throw name.refused(
                    "is not one of the upstreams " + properties.upstreams().keySet(),
                    "Set " + Setting.path("upstreams", name.value()) + ".concurrency, or correct the name.");
        }
        return declared;
    }

    @Override
    public void defineProgrammatic() {
        properties.caches().forEach((name, own) -> {
            String path = Setting.path("caches", name);
            // A cache that this property has declared is defined again, since another thread may be only halfway.
            if (own.programmatic() && !isTurnedOff(own) && !isDeclaredByOther(name, path)) {
                define(name, path, Map.of()).typedCache(Object.class);
            }
        });
    }

    private boolean isDeclaredByOther(String name, String owner) {
        return declarations.entrySet().stream()
                .anyMatch(each -> isSameName(each.getKey(), name)
                        && !each.getValue().owner.equals(owner));
    }

    @Override
    public void prepareTagEvictions() {
        if (redis != null && caches.redis() == null && caches.all().stream().noneMatch(NamedCache::isTagged)) {
            caches.add(redis.join());
        }
    }

    @Override
    public void requireAllUsed() {
        for (String name : properties.caches().keySet()) {
            List<String> matching = matching(name);
            String path = Setting.path("caches", name);
            if (matching.isEmpty() && defineIfTurnedOff(name) != null) {
                log.info("Cache '" + name + "' is turned off, and no annotation in this application names it.");
            } else if (matching.isEmpty() && isLeftToSpring(name)) {
                log.info("Cache '" + name + "' is not adopted, so its other properties have no effect.");
            } else if (matching.isEmpty()) {
                throw new SetupException(
                        path + " is set, but no annotation has the cache name '" + name + "'.",
                        "Use one of "
                                + caches.all().stream().map(NamedCache::name).toList() + ", or set " + path
                                + ".programmatic=true. If a profile leaves the cache's bean out, set "
                                + Setting.ENABLED.of(name) + "=false there. If it is a cache of @Cacheable, set "
                                + Setting.ADOPT.of(name) + " to true or false.");
            }
            if (matching.size() > 1) {
                throw new SetupException(
                        path + " fits the caches " + matching + ", whose names differ only in case or punctuation.",
                        "Rename one of them.");
            }
        }
    }

    private List<String> matching(String written) {
        return caches.all().stream()
                .map(NamedCache::name)
                .filter(name -> isSameName(written, name))
                .toList();
    }

    private static boolean isSameName(String one, String other) {
        return Setting.relaxed(one).equals(Setting.relaxed(other));
    }
}
