package io.stampede.core.policy;

import static io.stampede.core.policy.SettingRule.duration;
import static io.stampede.core.policy.SettingRule.flag;
import static io.stampede.core.policy.SettingRule.parsed;
import static io.stampede.core.policy.SettingRule.positiveDuration;
import static io.stampede.core.policy.SettingRule.text;

import java.time.Duration;
import java.util.Locale;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.core.Conventions;

/**
 * The table of everything that can be set for one cache.
 *
 * <p>A new setting is declared in two places:
 *
 * <ol>
 *   <li>A constant here, with its property, its {@code @StampedeSafe} attribute if it has one, and the rule that parses
 *       it and gives its default.
 *   <li>A component of {@code CacheProperties} with the property's name, whose {@code @param} text IDEs show.
 * </ol>
 *
 * <p>Binding, the check for misspelt names, precedence and the endpoint's {@code settings} all follow from those two.
 * Read the value with {@link Policy#get}, or give it a one-line accessor there. The endpoint lists the settings in the
 * order of these constants, so add new ones at the end.
 */
public enum Setting {
    TTL("ttl", "ttl", SettingResolver::ttl),
    BETA("beta", "beta", parsed(written -> written.number(0), 1.0)),
    JITTER("jitter", "jitter", SettingResolver::jitter),
    MODE("mode", "mode", SettingResolver::mode),
    REFRESH("refresh", "refresh", SettingResolver::refresh),
    UPSTREAM("upstream", "upstream", text()),
    STALE_WHILE_REVALIDATE("stale-while-revalidate", "staleWhileRevalidate", duration(Duration.ZERO)),
    STALE_IF_ERROR("stale-if-error", "staleIfError", duration(Duration.ZERO)),
    MAXIMUM_SIZE("maximum-size", parsed(written -> (long) written.number(1), 10_000L)),
    NULL_TTL("null-ttl", SettingResolver::nullTtl),
    MAX_DELTA("max-delta", SettingResolver::maxDelta),
    LOAD_TIMEOUT("load-timeout", positiveDuration(Duration.ofSeconds(30))),
    MAX_WAIT("max-wait", positiveDuration(Duration.ofSeconds(60))),
    SOFT_TIMEOUT("soft-timeout", SettingResolver::softTimeout),
    NEAR_CACHE("near-cache", SettingResolver::nearCache),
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
    KEEP_WARM("keep-warm", "keepWarm", duration(Duration.ZERO)),
    ADOPT("adopt", flag(false)),
    REPLICA_LAG("replica-lag", duration(Policy.DEFAULT_REPLICA_LAG));

    private static final Pattern PUNCTUATION = Pattern.compile("[^\\p{L}\\p{N}]");

    private final String property;
    private final @Nullable String attribute;

    @SuppressWarnings("ImmutableEnumChecker") // Rules are functions with no state.
    private final SettingRule rule;

    Setting(String property, SettingRule rule) {
        this(property, null, rule);
    }

    Setting(String property, @Nullable String attribute, SettingRule rule) {
        this.property = property;
        this.attribute = attribute;
        this.rule = rule;
    }

    /** The name under {@code stampede.defaults} or {@code stampede.caches.<name>}. */
    public String property() {
        return property;
    }

    /** The name of the {@code @StampedeSafe} attribute that sets this, or null if only a property can set it. */
    public @Nullable String attribute() {
        return attribute;
    }

    /** The property as one word, as in {@code leaseMinInterval} for {@code lease.min-interval}. */
    public String camelCaseName() {
        return Conventions.attributeNameToPropertyName(property.replace('.', '-'));
    }

    SettingRule rule() {
        return rule;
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
}
