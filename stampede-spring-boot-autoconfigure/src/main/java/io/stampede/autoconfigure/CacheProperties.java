package io.stampede.autoconfigure;

import io.stampede.Mode;
import io.stampede.Refresh;
import io.stampede.core.policy.OnRedisFailure;
import io.stampede.core.policy.Setting;
import java.lang.reflect.Method;
import java.util.Collection;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.core.Conventions;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.StringUtils;

/**
 * The settings of one cache, or the defaults for all. Each is null where it is not set.
 *
 * <p>Every {@link Setting} has a component here under the name of its property, and that class says how to add one. The
 * texts below are what IDEs show.
 *
 * @param ttl Oldest that a value may be, such as 60s or PT1M.
 * @param beta Eagerness of XFetch, 1.0 by default. 0 turns it off.
 * @param jitter How widely refreshes are spread before the ttl: auto (the default), 20%, 0.2, 50s or 0.
 * @param mode Where entries are kept. By default LEASE if there is Redis, else LOCAL.
 * @param refresh Who runs a refresh. By default BACKGROUND with stale-while-revalidate, else CALLER.
 * @param upstream Name, under stampede.upstreams, of the budget that loads spend.
 * @param staleWhileRevalidate How long past the ttl a value is served while it is reloaded.
 * @param staleIfError How long past the ttl a value is served when its load fails, times out or gets no permit.
 * @param maximumSize Most keys that one node keeps, 10000 by default.
 * @param nullTtl Shorter ttl for null and empty Optional.
 * @param maxDelta Ceiling on the load time that refreshes are planned with. By default a fifth of the ttl.
 * @param loadTimeout Running time after which a load counts as hung and one waiter takes over, 30s by default.
 * @param maxWait Longest wait for somebody else's load or for a permit, 60s by default.
 * @param softTimeout With refresh BACKGROUND, how long to wait for a load before serving stale-if-error's value.
 * @param nearCache Whether the Redis modes keep copies in this process, as they do by default unless the cache is adopted.
 * @param serializer Name of a RedisSerializer bean to use in place of the default codec.
 * @param scoped Whether the KeyScope is part of every key, as it is by default.
 * @param onRedisFailure Whether loads run (the default) or fail while Redis cannot coordinate them.
 * @param lease How leases are held.
 * @param copy Whether each caller gets their own copy of a mutable value, as they do by default.
 * @param fleetEvictions In mode LOCAL with Redis, whether evictions reach every node, as they do by default.
 * @param enabled With false, calls go straight to the method. Evictions still reach the other nodes.
 * @param keepWarm How long after its last read a key is still refreshed before each ttl, such as 30m. Off by default.
 * @param adopt Whether Stampede protects the loads of a cache that Cacheable fills. The values stay in that cache.
 * @param replicaLag A value that is loaded this soon after its eviction is loaded once more, 2s by default. 0s turns it off.
 * @param evictOnWrite Whether a committed write through a DataSource evicts the entries that were read from its table.
 * @param programmatic For a single cache: whether it exists without an annotation, for Stampede.cache(name).
 */
public record CacheProperties(
        @Nullable String ttl,
        @Nullable Double beta,
        @Nullable String jitter,
        @Nullable Mode mode,
        @Nullable Refresh refresh,
        @Nullable String upstream,
        @Nullable String staleWhileRevalidate,
        @Nullable String staleIfError,
        @Nullable Long maximumSize,
        @Nullable String nullTtl,
        @Nullable String maxDelta,
        @Nullable String loadTimeout,
        @Nullable String maxWait,
        @Nullable String softTimeout,
        @Nullable Boolean nearCache,
        @Nullable String serializer,
        @Nullable Boolean scoped,
        @Nullable OnRedisFailure onRedisFailure,
        @DefaultValue LeaseProperties lease,
        @Nullable Boolean copy,
        @Nullable Boolean fleetEvictions,
        @Nullable Boolean enabled,
        @Nullable String keepWarm,
        @Nullable Boolean adopt,
        @Nullable String replicaLag,
        @Nullable Boolean evictOnWrite,
        boolean programmatic) {

    /**
     * How leases are held.
     *
     * @param duration How long a dead node keeps its leases and permits, 1s by default. A living one renews them.
     * @param minInterval Least time between two loads of one key. Callers with nothing to serve wait it out.
     */
    public record LeaseProperties(
            @Nullable String duration, @Nullable String minInterval) {}

    /** What the user set for a setting, or null. A list comes as one text, with commas between its elements. */
    @Nullable
    Object get(Setting setting) {
        Object value = this;
        for (String name : setting.property().split("\\.", -1)) {
            Class<?> type = Objects.requireNonNull(value).getClass();
            Method accessor = ClassUtils.getMethod(type, Conventions.attributeNameToPropertyName(name));
            value = ReflectionUtils.invokeMethod(accessor, value);
        }
        return value instanceof Collection<?> list ? StringUtils.collectionToCommaDelimitedString(list) : value;
    }
}
