package io.stampede;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Repeatable;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.aot.hint.annotation.Reflective;

/**
 * Evicts when the method ends, even by an exception, or in a transaction after the commit. From then on no call gets a
 * value whose load began earlier, not even from a load that is still running. To evict each id of a collection, add
 * {@link StampedeBatch}.
 */
@Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
@Retention(RetentionPolicy.RUNTIME)
@Repeatable(StampedeEvict.List.class)
@Documented
@Reflective
public @interface StampedeEvict {

    /** The cache's name. Only an eviction of {@link #tags} can do without one. */
    String name() default "";

    /** A SpEL expression for the key; it also sees {@code #result}. By default the arguments form the key. */
    String key() default "";

    /** The name of a {@code KeyGenerator} bean, in place of {@link #key}. */
    String keyGenerator() default "";

    /** A SpEL expression that also sees {@code #result}; where it is false, nothing is evicted. */
    String condition() default "";

    /**
     * Whether to remove all entries of the caller's {@linkplain KeyScope tenant}, or of the whole cache if there is
     * none.
     */
    boolean allEntries() default false;

    /** SpEL expressions, each a tag or a collection of tags. Their entries are evicted from every cache. */
    String[] tags() default {};

    /** Holds repeated {@link StampedeEvict} annotations. */
    @Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
    @Retention(RetentionPolicy.RUNTIME)
    @Documented
    @Reflective
    @interface List {
        /** The evictions. */
        StampedeEvict[] value();
    }
}
