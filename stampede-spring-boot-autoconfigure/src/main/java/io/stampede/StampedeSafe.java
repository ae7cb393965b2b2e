package io.stampede;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.aot.hint.annotation.Reflective;

/**
 * Caches a method's results, and keeps a crowd of callers from all running the method when an entry is missing or
 * expires.
 *
 * <p>Properties under {@code stampede.caches.<name>} override these attributes, and the attributes override {@code
 * stampede.defaults}. Settings may hold {@code ${placeholders}}. A setting that cannot work stops the application at
 * start-up.
 *
 * <p>As with any Spring advice, a call from inside the same bean bypasses the cache. Checks inside the method's body do
 * not run on hits.
 */
@Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
@Retention(RetentionPolicy.RUNTIME)
@Documented
@Reflective
public @interface StampedeSafe {

    /**
     * How long a value is served, counted from the end of its load. It needs a unit, as in {@code 60s} or {@code PT1M}.
     */
    String ttl() default "";

    /**
     * A SpEL expression that takes a value's own expiry from {@code #result}, as in {@code #result.validUntil}. It gives
     * a {@code Duration}, {@code Instant}, {@code OffsetDateTime}, {@code ZonedDateTime} or {@code Date}, or null for no
     * expiry. Like {@link Expiring}, it only ever shortens {@code ttl} and the stale windows.
     *
     * <p>It applies to every value but null that is stored among this method's entries, also by another method or by
     * {@link StampedeCache#put}. So it cannot use the method's parameters.
     */
    String expires() default "";

    /**
     * How early the XFetch algorithm refreshes an entry before it expires: higher is earlier, and 0 turns XFetch off.
     * The default is {@code stampede.defaults.beta}, or else 1.0.
     */
    double beta() default Double.MIN_VALUE;

    /**
     * How widely refreshes are spread before {@code ttl}: {@code auto} (the default), {@code 20%}, {@code 0.2},
     * {@code 50s} or {@code 0}. It never lengthens {@code ttl}.
     */
    String jitter() default "";

    /** Where entries are kept. */
    Mode mode() default Mode.AUTO;

    /**
     * The cache's name; {@code beanName.method} by default. Methods that share a name need equal settings. They share
     * entries if their value types are equal, and an eviction reaches them all.
     */
    String name() default "";

    /** A SpEL expression for the key. By default the key is the one argument, or else the list of arguments. */
    String key() default "";

    /** The name of a {@code KeyGenerator} bean, in place of {@link #key}. */
    String keyGenerator() default "";

    /** A SpEL expression; where it is false, the call goes straight to the method. */
    String condition() default "";

    /**
     * A SpEL expression that also sees {@code #result}; where it is true, the result is not stored. Such a result goes to
     * no other caller either, unless it is null or empty.
     */
    String unless() default "";

    /** How long past {@code ttl} a value is still served while it is reloaded. */
    String staleWhileRevalidate() default "";

    /** How long past {@code ttl} a value is served when its load fails, times out or is refused by its budget. */
    String staleIfError() default "";

    /**
     * How long after its last read a key is still refreshed before each {@code ttl}, and loaded again after an eviction,
     * as in {@code 30m}. Those loads run on Stampede's threads, with the context that {@link Refresh#BACKGROUND} has.
     * A call is kept warm only if its key holds all of its arguments.
     */
    String keepWarm() default "";

    /** Whether a caller or a background thread refreshes an entry. */
    Refresh refresh() default Refresh.AUTO;

    /**
     * The name of a budget under {@code stampede.upstreams}, which limits the concurrency or rate of the method's
     * loads. Without one, loads of different keys never wait for each other. {@code "none"} says the same, and
     * overrides {@code stampede.defaults.upstream}.
     */
    String upstream() default "";

    /** SpEL expressions over the arguments or {@code #result}, each a tag or a collection of tags to evict by. */
    String[] tags() default {};

    /**
     * Whether a committed write evicts the entries whose loads have read that table. Stampede sees both through the
     * application's {@code DataSource} beans, on every node. It suits tables that are read far more often than they are
     * written, and it cannot see the writes of other programs.
     */
    boolean evictOnWrite() default false;
}
