package io.stampede;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Put this beside {@link StampedeSafe} on a method such as {@code Map<K, V> findAll(Collection<K> ids)}. The cache then
 * keeps one entry for each id, and calls the method with only the ids that are missing or need a refresh. An id that
 * the method leaves out of its map is cached as absent.
 *
 * <p>Beside {@link StampedeEvict}, on a method such as {@code deleteAll(Collection<K> ids)}, it evicts the entry of each
 * id. Those evictions go to Redis together.
 *
 * <p>In {@code key}, {@code tags} and {@code unless}, the collection parameter stands for one id at a time.
 */
@Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
@Retention(RetentionPolicy.RUNTIME)
@Documented
public @interface StampedeBatch {}
