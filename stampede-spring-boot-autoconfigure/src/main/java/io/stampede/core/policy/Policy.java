package io.stampede.core.policy;

import io.stampede.Mode;
import io.stampede.Refresh;
import java.time.Duration;
import java.util.Arrays;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * One cache's value for each {@link Setting}, checked and with every default filled in. Neither mode nor refresh is
 * {@code AUTO}. A policy never changes, and reading a value from it costs one array access, so a hit may do that.
 */
public final class Policy {

    /** Indexed by the setting's ordinal. */
    private final @Nullable Object[] values;

    private Policy(@Nullable Object[] values) {
        this.values = values;
    }

    /**
     * Resolves what the user wrote for one cache.
     *
     * @param owner the method or property that declares the cache
     * @param redis whether the application has Redis
     * @throws SetupException if a setting is missing, malformed or contradicts another
     */
    public static Policy of(
            String cache, String owner, Function<Setting, @Nullable SettingValue> written, boolean redis) {
        Setting.Resolver resolver = new Setting.Resolver(cache, owner, written, redis);
        return new Policy(Arrays.stream(Setting.values()).map(resolver::resolve).toArray());
    }

    /** A setting's value, or null if it has no default and the user left it out. */
    @SuppressWarnings("EnumOrdinal") // The array is filled from Setting.values(), and is never stored.
    public @Nullable Object find(Setting setting) {
        return values[setting.ordinal()];
    }

    /** The value of a setting that always has one. Its type is the one that the setting's rule returns. */
    public Object get(Setting setting) {
        return Objects.requireNonNull(find(setting));
    }

    public Duration ttl() {
        return (Duration) get(Setting.TTL);
    }

    public double beta() {
        return (double) get(Setting.BETA);
    }

    public Jitter jitter() {
        return (Jitter) get(Setting.JITTER);
    }

    public Mode mode() {
        return (Mode) get(Setting.MODE);
    }

    public Refresh refresh() {
        return (Refresh) get(Setting.REFRESH);
    }

    public @Nullable String upstream() {
        return (String) find(Setting.UPSTREAM);
    }

    public Duration staleWhileRevalidate() {
        return (Duration) get(Setting.STALE_WHILE_REVALIDATE);
    }

    public Duration staleIfError() {
        return (Duration) get(Setting.STALE_IF_ERROR);
    }

    /** Zero if keys are not kept warm. */
    public Duration keepWarm() {
        return (Duration) get(Setting.KEEP_WARM);
    }

    public long maximumSize() {
        return (long) get(Setting.MAXIMUM_SIZE);
    }

    public Duration nullTtl() {
        return (Duration) get(Setting.NULL_TTL);
    }

    public Duration maxDelta() {
        return (Duration) get(Setting.MAX_DELTA);
    }

    public Duration loadTimeout() {
        return (Duration) get(Setting.LOAD_TIMEOUT);
    }

    public Duration maxWait() {
        return (Duration) get(Setting.MAX_WAIT);
    }

    public @Nullable Duration softTimeout() {
        return (Duration) find(Setting.SOFT_TIMEOUT);
    }

    /** Whether a store in Redis keeps near copies. That of an adopted cache always does, since it holds no values. */
    public boolean nearCache() {
        return adopted() || (boolean) get(Setting.NEAR_CACHE);
    }

    public @Nullable String serializer() {
        return (String) find(Setting.SERIALIZER);
    }

    public boolean copy() {
        return (boolean) get(Setting.COPY);
    }

    public boolean fleetEvictions() {
        return (boolean) get(Setting.FLEET_EVICTIONS);
    }

    public boolean enabled() {
        return (boolean) get(Setting.ENABLED);
    }

    /** Whether the values are in the application's own cache, and Stampede only coordinates their loads. */
    public boolean adopted() {
        return Boolean.TRUE.equals(get(Setting.ADOPT));
    }

    public boolean evictOnWrite() {
        return (boolean) get(Setting.EVICT_ON_WRITE);
    }

    public boolean scoped() {
        return (boolean) get(Setting.SCOPED);
    }

    public OnRedisFailure onRedisFailure() {
        return (OnRedisFailure) get(Setting.ON_REDIS_FAILURE);
    }

    public Duration leaseDuration() {
        return (Duration) get(Setting.LEASE_DURATION);
    }

    public Duration leaseMinInterval() {
        return (Duration) get(Setting.LEASE_MIN_INTERVAL);
    }

    /** For how long after an eviction a load may still read the old data. Zero if it never does. */
    public Duration replicaLag() {
        return (Duration) get(Setting.REPLICA_LAG);
    }

    /** The longest time past its {@code ttl} for which a value may still be served. */
    public Duration longestStaleWindow() {
        return staleIfError().compareTo(staleWhileRevalidate()) > 0 ? staleIfError() : staleWhileRevalidate();
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Policy policy && Arrays.equals(values, policy.values);
    }

    @Override
    public int hashCode() {
        return Arrays.hashCode(values);
    }

    @Override
    public String toString() {
        return Arrays.stream(Setting.values())
                .map(setting -> setting.camelCaseName() + "=" + find(setting))
                .collect(Collectors.joining(", ", "Policy[", "]"));
    }
}
