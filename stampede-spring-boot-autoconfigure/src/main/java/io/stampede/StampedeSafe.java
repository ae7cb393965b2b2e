package io.stampede;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.aot.hint.annotation.Reflective;

/**
 * Caches a method so that the system behind it never sees a herd.
 *
 * <p>{@code stampede.caches.<name>.*} beats these attributes, and they beat {@code stampede.defaults.*}. Settings may
 * hold {@code ${placeholders}}. A setting that cannot work stops the application at start-up.
 *
 * <p>Like any Spring advice, this is bypassed by self-invocation. Checks inside the method's body do not run on hits.
 */
@Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
@Retention(RetentionPolicy.RUNTIME)
@Documented
@Reflective
public @interface StampedeSafe {

    /** The oldest that a value may be, from the end of its load: {@code 60s}, {@code PT1M}. It needs a unit. */
    String ttl() default "";

    /** XFetch's eagerness; 0 turns XFetch off. Unset, it is {@code stampede.defaults.beta}, or else 1.0. */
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

    /** A SpEL expression that also sees {@code #result}; where it is true, the result is not stored. */
    String unless() default "";

    /** How long past {@code ttl} a value is still served while it is reloaded. */
    String staleWhileRevalidate() default "";

    /** How long past {@code ttl} a value is served when its load fails, times out or gets no permit. */
    String staleIfError() default "";

    /** Who runs a refresh. */
    Refresh refresh() default Refresh.AUTO;

    /** The budget that loads spend: a name under {@code stampede.upstreams}. */
    String upstream() default "";

    /** SpEL expressions over the arguments, each a tag or a collection of tags, for eviction by group. */
    String[] tags() default {};
}
