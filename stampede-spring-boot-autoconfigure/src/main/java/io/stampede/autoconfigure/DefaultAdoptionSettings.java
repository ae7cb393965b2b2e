package io.stampede.autoconfigure;

import io.stampede.Mode;
import io.stampede.core.cache.Caches;
import io.stampede.core.cache.NamedCache;
import io.stampede.core.cache.Upstream;
import io.stampede.core.local.LocalBackend;
import io.stampede.core.policy.Policy;
import io.stampede.core.policy.Setting;
import io.stampede.core.policy.SettingValue;
import io.stampede.core.store.Backend;
import io.stampede.spring.adopt.AdoptionSettings;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Opens the engine's side of adopted caches, with the settings that their properties give.
 *
 * @param redis null if the application has none
 */
record DefaultAdoptionSettings(
        SettingLookup settings,
        Caches caches,
        LocalBackend local,
        @Nullable SharedBackend redis,
        boolean adoptsAny) implements AdoptionSettings {

    @Override
    public boolean adopts(String name) {
        return adoptsAny && settings.adopts(name);
    }

    @Override
    public Set<String> configuredNames() {
        return settings.properties().caches().keySet().stream()
                .filter(this::adopts)
                .collect(Collectors.toSet());
    }

    @Override
    public boolean isDeclaredShared(String name) {
        CacheProperties own = settings.own(name);
        return own != null && (own.mode() == Mode.LEASE || own.mode() == Mode.XFETCH);
    }

    @Override
    public void check(String name) {
        Function<Setting, @Nullable SettingValue> written = written(name, /* shared= */ true, null);
        settings.policy(name, owner(name), written, redis != null);
        settings.upstream(written, caches);
    }

    private static String owner(String name) {
        return "The adopted cache '" + name + "'";
    }

    private Function<Setting, @Nullable SettingValue> written(String name, boolean shared, @Nullable Duration expiry) {
        Function<Setting, @Nullable SettingValue> written = settings.of(name, Map.of());
        return setting -> setting.ifAdopted(name, written.apply(setting), shared, expiry);
    }

    @Override
    public AdoptedDefinition open(String name, boolean shared, @Nullable Duration expiry) {
        check(name);
        Function<Setting, @Nullable SettingValue> written = written(name, shared, expiry);
        Policy policy = settings.policy(name, owner(name), written, redis != null);
        Upstream upstream = settings.upstream(written, caches);
        SharedBackend fleet = policy.mode() == Mode.LOCAL ? null : redis;
        // A cache in each process hears of other nodes' writes of tables. Its own evictions still stay here.
        Backend backend =
                fleet != null ? fleet.join() : redis != null && policy.evictOnWrite() ? redis.relaying(local) : local;
        NamedCache cache = caches.open(name, policy, backend, upstream);
        if (cache.policy().mode() != policy.mode()) {
            // Two managers have a cache of this name, and only one of the two is shared.
            String other = name + (shared ? " (shared)" : " (local)");
            cache = caches.open(other, policy, backend, upstream);
        }
        if (upstream != null && redis != null && fleet == null && !settings.isLocal(name)) {
            // The nodes have a cache each, and still call one upstream.
            redis.join()
                    .share(
                            upstream.name(),
                            upstream.budget(),
                            policy.leaseDuration().toNanos());
        }
        boolean hasTtl = settings.of(name, Map.of()).apply(Setting.TTL) != null;
        // Without Redis, no eviction on another node could reach a copy.
        boolean copies = fleet != null && Boolean.TRUE.equals(policy.get(Setting.NEAR_CACHE));
        return new AdoptedDefinition(cache, hasTtl, copies ? local : null);
    }
}
