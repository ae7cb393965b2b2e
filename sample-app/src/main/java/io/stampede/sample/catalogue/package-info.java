/** The service: one slow query, cached once with {@code @Cacheable} and once with {@code @StampedeSafe}. */
@NullMarked
package io.stampede.sample.catalogue;

import org.jspecify.annotations.NullMarked;
