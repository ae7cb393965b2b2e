package io.stampede.core.policy;

import io.stampede.Mode;
import io.stampede.Refresh;
import java.time.Duration;
import java.util.Locale;
import java.util.Objects;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.core.Conventions;

/**
 * Everything that can be set for one cache: each setting's name, how it is parsed, its default, and what becomes of it
 * in a cache that is adopted or turned off.
 *
 * <p>To add a setting:
 *
 * <ol>
 *   <li>Add a constant here, at the end, because the endpoint lists the settings in this order. If {@code @StampedeSafe}
 *       has an attribute with its {@link #camelCaseName}, that attribute sets it too.
 *   <li>Add a component with the property's name to {@code CacheProperties}. IDEs read its type and its {@code @param}
 *       text from there, and a test fails if it is missing.
 *   <li>Read the value where it is needed, with {@link Policy#get}.
 * </ol>
 *
 * <p>Binding, the check for misspelt names, precedence and the endpoint's {@code settings} need no further code.
 */
public enum Setting {
    TTL("ttl", Resolver::ttl),
    BETA("beta", parsed(written -> written.number(0), 1.0)),
    JITTER("jitter", Resolver::jitter),
    MODE("mode", Resolver::mode),
    REFRESH("refresh", Resolver::refresh),
    UPSTREAM("upstream", text()),
    STALE_WHILE_REVALIDATE("stale-while-revalidate", duration(Duration.ZERO)),
    STALE_IF_ERROR("stale-if-error", duration(Duration.ZERO)),
    MAXIMUM_SIZE("maximum-size", parsed(written -> (long) written.number(1), 10_000L)),
    NULL_TTL("null-ttl", Resolver::nullTtl),
    MAX_DELTA("max-delta", Resolver::maxDelta),
    LOAD_TIMEOUT("load-timeout", positiveDuration(Duration.ofSeconds(30))),
    MAX_WAIT("max-wait", positiveDuration(Duration.ofSeconds(60))),
    SOFT_TIMEOUT("soft-timeout", Resolver::softTimeout),
    NEAR_CACHE("near-cache", Resolver::nearCache),
    SERIALIZER("serializer", text()),
    SCOPED("scoped", flag(true)),
    ON_REDIS_FAILURE("on-redis-failure", parsed(written -> written.oneOf(OnRedisFailure.class), OnRedisFailure.LOAD)),
    LEASE_DURATION(
            "lease.duration",
            parsed(written -> written.durationOfAtLeast(Duration.ofMillis(200)), Duration.ofSeconds(1))),
    LEASE_MIN_INTERVAL("lease.min-interval", duration(Duration.ZERO)),
    COPY("copy", flag(true)),
    FLEET_EVICTIONS("fleet-evictions", flag(true)),
    ENABLED("enabled", flag(true)),
    KEEP_WARM("keep-warm", duration(Duration.ZERO)),
    ADOPT("adopt", flag(false)),
    REPLICA_LAG("replica-lag", duration(Duration.ofSeconds(2))),
    EVICT_ON_WRITE("evict-on-write", flag(false));

    private static final Pattern PUNCTUATION = Pattern.compile("[^\\p{L}\\p{N}]");

    /**
     * Stands in for the {@code ttl} of a cache that needs none. It is the longest that an adopted cache's record lasts.
     */
    private static final Duration STAND_IN_TTL = Duration.ofDays(1);

    private final String property;

    @SuppressWarnings("ImmutableEnumChecker") // Rules are functions with no state.
    private final Parser rule;

    Setting(String property, Parser rule) {
        this.property = property;
        this.rule = rule;
    }

    /** The name under {@code stampede.defaults} or {@code stampede.caches.<name>}. */
    public String property() {
        return property;
    }

    /** The property as one word, as in {@code leaseMinInterval} for {@code lease.min-interval}. */
    public String camelCaseName() {
        return Conventions.attributeNameToPropertyName(property.replace('.', '-'));
    }

    /** The value in a cache for which nothing is written. It fails for a setting that depends on the {@code ttl}. */
    public Object defaultValue() {
        return Objects.requireNonNull(new Resolver("", "The default cache", setting -> null, false).resolve(this));
    }

    /**
     * What counts as written for an adopted cache.
     *
     * @param shared whether all nodes see the entries of the application's own cache
     * @param expiry how long that cache keeps every entry, if that is known
     */
    public @Nullable SettingValue ifAdopted(
            String cache, @Nullable SettingValue written, boolean shared, @Nullable Duration expiry) {
        return switch (this) {
            case ADOPT -> new SettingValue(of(cache), "true");
            case TTL -> written == null ? standInTtl(cache, expiry) : written;
            case MODE -> shared ? written : new SettingValue(of(cache), "local");
            case SCOPED, FLEET_EVICTIONS -> new SettingValue(of(cache), "false");
            case SERIALIZER -> null;
            default -> written;
        };
    }

    /**
     * What counts as written for a cache that is turned off. The profile that turns it off may also lack its ttl, its
     * upstream, its serializer or Redis.
     */
    public @Nullable SettingValue ifTurnedOff(String cache, @Nullable SettingValue written, boolean hasRedis) {
        return switch (this) {
            case TTL -> written == null ? standInTtl(cache, null) : written;
            case MODE -> hasRedis ? written : null;
            case UPSTREAM, SERIALIZER -> null;
            default -> written;
        };
    }

    private static SettingValue standInTtl(String cache, @Nullable Duration expiry) {
        Duration ttl = expiry == null || expiry.compareTo(SettingValue.LONGEST) > 0 ? STAND_IN_TTL : expiry;
        return new SettingValue(TTL.of(cache), ttl.toMillis() + "ms");
    }

    /**
     * Refuses this setting if the cache's own property sets it, and it has no effect under that policy. A value under
     * {@code stampede.defaults} may be meant for other caches, so it is not refused.
     */
    public void requireEffect(String cache, Policy policy, Function<Setting, @Nullable SettingValue> own) {
        boolean needsBackground = this == SOFT_TIMEOUT && policy.softTimeout() == null;
        String instead = policy.adopted() ? insteadIfAdopted() : null;
        SettingValue written = needsBackground || instead != null ? own.apply(this) : null;
        if (written == null) {
            return;
        }
        throw needsBackground
                ? written.refused("works only with refresh BACKGROUND", "Set " + REFRESH.of(cache) + "=background.")
                : written.refused(
                        "has no effect, because an adopted cache keeps its values in your own Cache",
                        "Remove the property. " + instead);
    }

    /** What to do instead, if the application's own cache decides this for an adopted cache. Otherwise null. */
    private @Nullable String insteadIfAdopted() {
        return switch (this) {
            case SERIALIZER -> "Set the serializer on your CacheManager.";
            case SCOPED -> "Your CacheManager, its prefix or your keys must keep tenants apart.";
            case FLEET_EVICTIONS ->
                "An eviction reaches other nodes only if they share the cache. For a cache in each process whose"
                        + " evictions reach all nodes, use @StampedeSafe with mode LOCAL.";
            default -> null;
        };
    }

    /** The whole property that sets this for one cache, such as {@code stampede.caches.products.ttl}. */
    public String of(String cache) {
        return path("caches", cache) + "." + property;
    }

    /** A name's letters and digits in lower case, which is all that an environment variable keeps of it. */
    public static String relaxed(String name) {
        return PUNCTUATION.matcher(name).replaceAll("").toLowerCase(Locale.ROOT);
    }

    /**
     * The prefix of a named cache's or upstream's properties, in brackets where Spring Boot needs them. People paste it
     * into .properties files, where a key ends at a colon or a space. Punctuation does not count in a name, so a dash
     * stands for such characters.
     */
    public static String path(String section, String name) {
        String written = name.replaceAll("[:=\\s\\\\\\[\\]]+", "-");
        return "stampede." + section + (written.matches("[A-Za-z0-9_-]+") ? "." + written : "[" + written + "]");
    }

    /** Turns what the user wrote for one setting into its value. */
    @FunctionalInterface
    private interface Parser {

        /**
         * Returns the setting's value, or null if it has none.
         *
         * @param cache gives the other settings of the same cache
         * @param written null if the user left the setting out
         * @throws SetupException if the text is malformed or out of range
         */
        @Nullable
        Object apply(Resolver cache, @Nullable SettingValue written);
    }

    private static Parser parsed(Function<SettingValue, Object> parser, @Nullable Object defaultValue) {
        return (cache, written) -> written == null ? defaultValue : parser.apply(written);
    }

    /** Any text, with no default. */
    private static Parser text() {
        return parsed(SettingValue::value, null);
    }

    /** Spring Boot has already turned {@code yes} or {@code on} into {@code true}, and has refused any other word. */
    private static Parser flag(boolean defaultValue) {
        return parsed(written -> Boolean.parseBoolean(written.value()), defaultValue);
    }

    private static Parser duration(Duration defaultValue) {
        return parsed(SettingValue::duration, defaultValue);
    }

    private static Parser positiveDuration(Duration defaultValue) {
        return parsed(SettingValue::positiveDuration, defaultValue);
    }

    /**
     * Works out one cache's settings from what the user wrote. It holds the rules of the settings
     * that depend on something else, as the default {@code max-delta} depends on {@code ttl}.
     *
     * @param owner the method or property that declares the cache
     * @param hasRedis whether the application has Redis
     */
    record Resolver(String cache, String owner, Function<Setting, @Nullable SettingValue> texts, boolean hasRedis) {

        @Nullable
        Object resolve(Setting setting) {
            return setting.rule.apply(this, texts.apply(setting));
        }

        private Duration durationOf(Setting setting) {
            return (Duration) Objects.requireNonNull(resolve(setting));
        }

        Duration ttl(@Nullable SettingValue written) {
            if (written == null) {
                throw new SetupException(
                        owner + " has no ttl.",
                        "Set ttl on the annotation, or " + TTL.of(cache) + ", or stampede.defaults.ttl.");
            }
            return written.positiveDuration();
        }

        Jitter jitter(@Nullable SettingValue written) {
            return written == null ? Jitter.AUTO : Jitter.parse(written, durationOf(TTL));
        }

        Mode mode(@Nullable SettingValue written) {
            Mode mode = written == null ? Mode.AUTO : written.oneOf(Mode.class);
            if (written == null || mode == Mode.AUTO) {
                return hasRedis ? Mode.LEASE : Mode.LOCAL;
            }
            if (mode != Mode.LOCAL && !hasRedis) {
                throw written.refused(
                        "needs Redis, and the application has no RedisConnectionFactory",
                        "Add spring-boot-starter-data-redis, or use mode LOCAL or AUTO.");
            }
            return mode;
        }

        Refresh refresh(@Nullable SettingValue written) {
            Refresh refresh = written == null ? Refresh.AUTO : written.oneOf(Refresh.class);
            if (refresh != Refresh.AUTO) {
                return refresh;
            }
            return durationOf(STALE_WHILE_REVALIDATE).isZero() ? Refresh.CALLER : Refresh.BACKGROUND;
        }

        /** A copy of an adopted cache's value is safe only under conditions that Stampede cannot check. */
        Object nearCache(@Nullable SettingValue written) {
            boolean adopted = Boolean.TRUE.equals(resolve(ADOPT));
            return Objects.requireNonNull(flag(!adopted).apply(this, written));
        }

        Duration nullTtl(@Nullable SettingValue written) {
            Duration ttl = durationOf(TTL);
            Duration nullTtl = written == null ? ttl : written.duration();
            return nullTtl.compareTo(ttl) < 0 ? nullTtl : ttl;
        }

        Duration maxDelta(@Nullable SettingValue written) {
            return written == null ? durationOf(TTL).dividedBy(5) : written.positiveDuration();
        }

        /** A caller can stop waiting for a load only if another thread runs it, so this needs {@code BACKGROUND}. */
        @Nullable
        Duration softTimeout(@Nullable SettingValue written) {
            return written != null && resolve(REFRESH) == Refresh.BACKGROUND ? written.duration() : null;
        }
    }
}
