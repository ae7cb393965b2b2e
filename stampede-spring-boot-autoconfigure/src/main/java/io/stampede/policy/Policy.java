package io.stampede.policy;

import io.stampede.Mode;
import io.stampede.Refresh;
import java.time.Duration;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One cache's settings, checked and with every default filled in. Neither mode nor refresh is {@code AUTO}. */
public record Policy(
        Duration ttl,
        double beta,
        Jitter jitter,
        Mode mode,
        Refresh refresh,
        @Nullable String upstream,
        Duration staleWhileRevalidate,
        Duration staleIfError,
        long maximumSize,
        Duration nullTtl,
        Duration maxDelta,
        Duration loadTimeout,
        Duration maxWait,
        @Nullable Duration softTimeout,
        boolean nearCache,
        @Nullable String serializer,
        boolean scoped,
        OnRedisFailure onRedisFailure,
        Duration leaseDuration,
        Duration leaseMinInterval) {

    private static final Duration INSTANT = Duration.ofMillis(1);
    private static final Duration SHORTEST_LEASE = Duration.ofMillis(200);

    /**
     * Resolves what the user wrote for one cache.
     *
     * @param owner the method or property that declares the cache
     * @param redis whether the application has Redis
     * @throws SetupException if a setting is missing, malformed or contradicts another
     */
    public static Policy of(
            String cache, String owner, Function<Setting, @Nullable SettingValue> written, boolean redis) {
        Written settings = new Written(written);
        SettingValue ttlText = written.apply(Setting.TTL);
        if (ttlText == null) {
            throw new SetupException(
                    owner + " has no ttl.",
                    "Set ttl on the annotation, or " + Setting.TTL.of(cache) + ", or stampede.defaults.ttl.");
        }
        Duration ttl = ttlText.durationOfAtLeast(INSTANT);
        Duration staleWhileRevalidate =
                settings.get(Setting.STALE_WHILE_REVALIDATE, SettingValue::duration, Duration.ZERO);
        Refresh refresh = settings.get(Setting.REFRESH, text -> text.oneOf(Refresh.class), Refresh.AUTO);
        if (refresh == Refresh.AUTO) {
            refresh = staleWhileRevalidate.isZero() ? Refresh.CALLER : Refresh.BACKGROUND;
        }
        Duration nullTtl = settings.get(Setting.NULL_TTL, SettingValue::duration, ttl);
        return new Policy(
                ttl,
                settings.get(Setting.BETA, text -> text.number(0), 1.0),
                settings.get(Setting.JITTER, text -> Jitter.parse(text, ttl), Jitter.AUTO),
                mode(written.apply(Setting.MODE), redis),
                refresh,
                settings.find(Setting.UPSTREAM, SettingValue::value),
                staleWhileRevalidate,
                settings.get(Setting.STALE_IF_ERROR, SettingValue::duration, Duration.ZERO),
                settings.get(Setting.MAXIMUM_SIZE, text -> (long) text.number(1), 10_000L),
                nullTtl.compareTo(ttl) < 0 ? nullTtl : ttl,
                settings.get(Setting.MAX_DELTA, text -> text.durationOfAtLeast(INSTANT), ttl.dividedBy(5)),
                settings.get(Setting.LOAD_TIMEOUT, text -> text.durationOfAtLeast(INSTANT), Duration.ofSeconds(30)),
                settings.get(Setting.MAX_WAIT, text -> text.durationOfAtLeast(INSTANT), Duration.ofSeconds(60)),
                refresh == Refresh.BACKGROUND ? settings.find(Setting.SOFT_TIMEOUT, SettingValue::duration) : null,
                settings.get(Setting.NEAR_CACHE, text -> Boolean.parseBoolean(text.value()), true),
                settings.find(Setting.SERIALIZER, SettingValue::value),
                settings.get(Setting.SCOPED, text -> Boolean.parseBoolean(text.value()), true),
                settings.get(Setting.ON_REDIS_FAILURE, text -> text.oneOf(OnRedisFailure.class), OnRedisFailure.LOAD),
                settings.get(
                        Setting.LEASE_DURATION, text -> text.durationOfAtLeast(SHORTEST_LEASE), Duration.ofSeconds(1)),
                settings.get(Setting.LEASE_MIN_INTERVAL, SettingValue::duration, Duration.ZERO));
    }

    private static Mode mode(@Nullable SettingValue text, boolean redis) {
        Mode mode = text == null ? Mode.AUTO : text.oneOf(Mode.class);
        if (text == null || mode == Mode.AUTO) {
            return redis ? Mode.LEASE : Mode.LOCAL;
        }
        if (mode != Mode.LOCAL && !redis) {
            throw text.refused(
                    "needs Redis, and the application has no RedisConnectionFactory",
                    "Add spring-boot-starter-data-redis, or use mode LOCAL or AUTO.");
        }
        return mode;
    }

    /** The longest that a value is of any use past its {@code ttl}. */
    public Duration longestStaleWindow() {
        return staleIfError.compareTo(staleWhileRevalidate) > 0 ? staleIfError : staleWhileRevalidate;
    }

    private record Written(Function<Setting, @Nullable SettingValue> texts) {

        <T> @Nullable T find(Setting setting, Function<SettingValue, T> parser) {
            SettingValue text = texts.apply(setting);
            return text == null ? null : parser.apply(text);
        }

        <T> T get(Setting setting, Function<SettingValue, T> parser, T otherwise) {
            T value = find(setting, parser);
            return value == null ? otherwise : value;
        }
    }
}
