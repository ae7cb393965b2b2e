package io.stampede.policy;

import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** What can be set for one cache. */
public enum Setting {
    TTL("ttl", "ttl"),
    BETA("beta", "beta"),
    JITTER("jitter", "jitter"),
    MODE("mode", "mode"),
    REFRESH("refresh", "refresh"),
    UPSTREAM("upstream", "upstream"),
    STALE_WHILE_REVALIDATE("stale-while-revalidate", "staleWhileRevalidate"),
    STALE_IF_ERROR("stale-if-error", "staleIfError"),
    MAXIMUM_SIZE("maximum-size"),
    NULL_TTL("null-ttl"),
    MAX_DELTA("max-delta"),
    LOAD_TIMEOUT("load-timeout"),
    MAX_WAIT("max-wait"),
    SOFT_TIMEOUT("soft-timeout"),
    NEAR_CACHE("near-cache"),
    SERIALIZER("serializer"),
    SCOPED("scoped"),
    ON_REDIS_FAILURE("on-redis-failure"),
    LEASE_DURATION("lease.duration"),
    LEASE_MIN_INTERVAL("lease.min-interval");

    private final String property;
    private final @Nullable String attribute;

    Setting(String property) {
        this(property, null);
    }

    Setting(String property, @Nullable String attribute) {
        this.property = property;
        this.attribute = attribute;
    }

    /** The name of the {@code @StampedeSafe} attribute that sets this, or null if only a property can set it. */
    public @Nullable String attribute() {
        return attribute;
    }

    /** The name under {@code stampede.defaults} or {@code stampede.caches.<name>}. */
    public String property() {
        return property;
    }

    /** The whole property that sets this for one cache. */
    public String of(String cache) {
        return path("caches", cache) + "." + property;
    }

    /** A name's letters and digits in lower case, which is all that an environment variable keeps of it. */
    public static String relaxed(String name) {
        return name.replaceAll("[^\\p{L}\\p{N}]", "").toLowerCase(Locale.ROOT);
    }

    /** The prefix of a named cache's or upstream's properties, in brackets where Spring Boot needs them. */
    public static String path(String section, String name) {
        return "stampede." + section + (name.matches("[A-Za-z0-9_-]+") ? "." + name : "[" + name + "]");
    }
}
