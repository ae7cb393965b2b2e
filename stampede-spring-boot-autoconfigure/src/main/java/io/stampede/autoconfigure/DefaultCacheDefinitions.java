package io.stampede.autoconfigure;

import io.stampede.Mode;
import io.stampede.core.cache.Caches;
import io.stampede.core.cache.NamedCache;
import io.stampede.core.cache.Upstream;
import io.stampede.core.local.LocalBackend;
import io.stampede.core.policy.Policy;
import io.stampede.core.policy.Setting;
import io.stampede.core.policy.SettingValue;
import io.stampede.core.policy.SetupException;
import io.stampede.core.store.Backend;
import io.stampede.spring.call.CacheDefinitions;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ConcurrentLruCache;

/**
 * Opens the caches whose values Stampede holds, with their {@link SettingLookup}.
 *
 * <p>Threads may use this class at the same time, and it has no lock. The first declaration of a name is recorded
 * before its cache is opened, and any later one must have the same policy.
 *
 * <p>A cache that is turned off is opened too, even if no method declares it, so that its evictions reach the nodes on
 * which it is on.
 */
final class DefaultCacheDefinitions implements CacheDefinitions {

    private static final Log log = LogFactory.getLog(DefaultCacheDefinitions.class);

    /** @param owner the method, or the property, that declared the cache */
    private record CacheDeclaration(String owner, Policy policy, Function<Setting, @Nullable SettingValue> settings) {}

    private final StampedeProperties properties;
    private final SettingLookup written;
    private final boolean turnsAnyOff;
    private final Caches caches;
    private final LocalBackend local;
    private final @Nullable SharedBackend redis;
    /** Spring asks for a cache by name on every call, and relaxing a name is slow. */
    private final ConcurrentLruCache<String, Boolean> turnedOff;

    private final Map<String, CacheDeclaration> declarations = new ConcurrentHashMap<>();

    /** @param redis null if the application has none */
    DefaultCacheDefinitions(SettingLookup written, Caches caches, LocalBackend local, @Nullable SharedBackend redis) {
        this.written = written;
        properties = written.properties();
        turnsAnyOff = written.turnsAnyOff();
        turnedOff = new ConcurrentLruCache<>(
                1024, name -> written.own(name) != null && written.isTurnedOff(name) && !written.adopts(name));
        this.caches = caches;
        this.local = local;
        this.redis = redis;
    }

    @Override
    public NamedCache define(String name, String owner, Map<Setting, SettingValue> attributes) {
        Function<Setting, @Nullable SettingValue> all = written.of(name, attributes);
        Function<Setting, @Nullable SettingValue> settings =
                setting -> setting == Setting.ADOPT ? null : all.apply(setting);
        if (written.isTurnedOff(name)) {
            return openTurnedOff(name, owner, settings);
        }
        Policy policy = written.policy(name, owner, settings, redis != null);
        Upstream upstream = written.upstream(settings, caches);
        CacheDeclaration first =
                declarations.computeIfAbsent(name, unused -> new CacheDeclaration(owner, policy, settings));
        if (!first.policy.equals(policy)) {
            throw new SetupException(
                    "Cache '" + name + "' has different settings on " + first.owner + " and " + owner + ": "
                            + differences(first.settings, settings) + ".",
                    "Give them the same settings, set those under " + Setting.path("caches", name)
                            + ", or use two names.");
        }
        return caches.open(name, policy, backend(name, policy), upstream);
    }

    private boolean isLeftToSpring(String name) {
        CacheProperties own = written.own(name);
        return own != null && Boolean.FALSE.equals(own.adopt());
    }

    private NamedCache openTurnedOff(String name, String owner, Function<Setting, @Nullable SettingValue> settings) {
        boolean hasRedis = redis != null;
        Policy policy = Policy.of(
                name, owner, setting -> setting.ifTurnedOff(name, settings.apply(setting), hasRedis), hasRedis);
        NamedCache cache = caches.open(name, policy, backend(name, policy), null);
        // This store stays empty. Opening it tells the backend of the cache.
        cache.typedCache(Object.class);
        return cache;
    }

    @Override
    public @Nullable NamedCache defineIfTurnedOff(String name) {
        boolean off = turnsAnyOff && turnedOff.get(name);
        return off ? define(name, Setting.path("caches", name), Map.of()) : null;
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
                .filter(setting -> !shown(one.apply(setting)).equals(shown(other.apply(setting))))
                .map(setting ->
                        setting.property() + " " + shown(one.apply(setting)) + " and " + shown(other.apply(setting)))
                .collect(Collectors.joining(", "));
    }

    private static String shown(@Nullable SettingValue text) {
        return text == null ? "unset" : "\"" + text.value() + "\"";
    }

    @Override
    public void defineProgrammatic() {
        Map<String, List<String>> owners = new HashMap<>();
        declarations.forEach(
                (name, declaration) -> owners.computeIfAbsent(Setting.relaxed(name), key -> new ArrayList<>())
                        .add(declaration.owner));
        properties.caches().forEach((name, own) -> {
            String path = Setting.path("caches", name);
            // A cache that this property has declared is defined again, since another thread may be only halfway.
            if (own.programmatic()
                    && !written.adopts(name)
                    && !written.isTurnedOff(name)
                    && owners.getOrDefault(Setting.relaxed(name), List.of()).stream()
                            .allMatch(path::equals)) {
                define(name, path, Map.of()).typedCache(Object.class);
            }
        });
    }

    @Override
    public void prepareTagEvictions() {
        if (redis != null && caches.redis() == null && caches.all().stream().noneMatch(NamedCache::isTagged)) {
            caches.add(redis.join());
        }
    }

    @Override
    public void requireAllUsed() {
        Map<String, List<String>> byRelaxedName = caches.all().stream()
                .filter(cache -> !cache.policy().adopted())
                .map(NamedCache::name)
                .collect(Collectors.groupingBy(Setting::relaxed));
        for (String name : properties.caches().keySet()) {
            List<String> matching = byRelaxedName.getOrDefault(Setting.relaxed(name), List.of());
            String path = Setting.path("caches", name);
            if (matching.isEmpty() && written.adopts(name)) {
                continue;
            }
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
}
