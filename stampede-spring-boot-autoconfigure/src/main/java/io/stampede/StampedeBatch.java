package io.stampede;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Beside {@link StampedeSafe} on {@code Map<K, V> m(Collection<K> ids)}: keeps one entry per id, and calls the method
 * with only the ids that are missing or due. An id that the method omits is cached as absent.
 *
 * <p>In {@code key}, {@code tags} and {@code unless}, the collection parameter stands for one id at a time.
 */
@Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
@Retention(RetentionPolicy.RUNTIME)
@Documented
public @interface StampedeBatch {}
