/**
 * The Stampede bean, and Stampede's caches as Spring's CacheManager shows them.
 *
 * <p>This package is internal: any release may change it.
 */
@NullMarked
package io.stampede.spring.cache;

import org.jspecify.annotations.NullMarked;
