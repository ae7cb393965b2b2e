package io.stampede.benchmarks.app;

import io.stampede.Mode;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/**
 * One way to cache the {@link Catalog}.
 *
 * @param id its name on the command line
 * @param beans the catalog, then its configuration
 */
public record Contender(String id, String label, List<Class<?>> beans, List<String> properties) {

    private static final String ADOPT = "stampede.defaults.adopt=true";

    public static final Contender LOCAL = stampede(Mode.LOCAL);
    public static final Contender XFETCH = stampede(Mode.XFETCH);
    public static final Contender LEASE = stampede(Mode.LEASE);
    public static final Contender LOCAL_BY_EXPRESSION = new Contender(
            "local-key", "Stampede LOCAL, key=\"#id\"", List.of(Catalog.SafeByExpression.class), LOCAL.properties);
    public static final Contender LEASE_WITHOUT_COPIES =
            LEASE.variant("remote", "near-cache=false", "stampede.defaults.near-cache=false");

    public static final Contender CAFFEINE =
            peer("caffeine", "@Cacheable on Caffeine", Catalog.Plain.class, Peers.OnCaffeine.class);
    public static final Contender CAFFEINE_SYNC =
            peer("caffeine-sync", "@Cacheable on Caffeine, sync", Catalog.Sync.class, Peers.OnCaffeine.class);
    public static final Contender CAFFEINE_BY_EXPRESSION = peer(
            "caffeine-key",
            "@Cacheable on Caffeine, sync, key=\"#id\"",
            Catalog.SyncByExpression.class,
            Peers.OnCaffeine.class);
    public static final Contender CAFFEINE_REFRESH =
            peer("caffeine-refresh", "Caffeine refreshAfterWrite", Catalog.Loading.class, Peers.Refreshing.class);
    public static final Contender CAFFEINE_STALE =
            CAFFEINE_REFRESH.variant("stale", "serving stale", "catalog.serves-stale=true");

    public static final Contender REDIS =
            peer("redis", "@Cacheable on Redis", Catalog.Plain.class, Peers.OnRedis.class);
    public static final Contender REDIS_SYNC =
            peer("redis-sync", "@Cacheable on Redis, sync", Catalog.Sync.class, Peers.OnRedis.class);
    public static final Contender REDIS_LOCKING = peer(
            "redis-locking",
            "@Cacheable on Redis, locking writer",
            Catalog.Sync.class,
            Peers.OnRedis.class,
            "catalog.locking=true");
    public static final Contender REDIS_IMMEDIATE =
            REDIS_LOCKING.variant("immediate", "immediateWrites", "catalog.immediate-writes=true");
    public static final Contender REDISSON =
            peer("redisson", "@Cacheable on Redisson, sync", Catalog.Sync.class, Peers.OnRedisson.class);

    public static final Contender CAFFEINE_ADOPTED = CAFFEINE.variant("adopted", "adopted", ADOPT);
    public static final Contender CAFFEINE_LEFT_OUT = CAFFEINE.variant(
            "left-out",
            "not adopted, while other caches are",
            ADOPT,
            "stampede.caches." + Catalog.CACHE + ".adopt=false");
    public static final Contender CAFFEINE_WITH_STARTER =
            CAFFEINE.variant("starter", "with only the starter", "stampede.enabled=true");
    public static final Contender REDIS_ADOPTED = REDIS.variant("adopted", "adopted", ADOPT);
    public static final Contender REDIS_ADOPTED_NEAR =
            REDIS_ADOPTED.variant("near", "near-cache=true", "stampede.defaults.near-cache=true");

    private static Contender stampede(Mode mode) {
        return new Contender(
                mode.name().toLowerCase(Locale.ROOT),
                "Stampede " + mode,
                List.of(Catalog.Safe.class),
                List.of("stampede.defaults.mode=" + mode));
    }

    private static Contender peer(String id, String label, Class<?> catalog, Class<?> setUp, String... properties) {
        return new Contender(id, label, List.of(catalog, setUp), List.of(properties));
    }

    /** The same with more properties, which add to its id and its label. */
    public Contender variant(String suffix, String description, String... more) {
        return new Contender(
                id + "-" + suffix,
                label + ", " + description,
                beans,
                Stream.concat(properties.stream(), Stream.of(more)).toList());
    }

    /** Whether the application has the starter. A peer has none of its beans. */
    public boolean isStampede() {
        return isAnnotated() || properties.contains(ADOPT) || properties.contains("stampede.enabled=true");
    }

    private boolean isAnnotated() {
        return Catalog.Safe.class.isAssignableFrom(beans.get(0));
    }

    /** Whether its nodes share a Redis. */
    public boolean isShared() {
        return usesLettuce() || beans.contains(Peers.OnRedisson.class);
    }

    boolean usesLettuce() {
        return isAnnotated() ? !properties.containsAll(LOCAL.properties) : beans.contains(Peers.OnRedis.class);
    }
}
