/**
 * The caches of an application, their hits and their writes. Like the read path in {@code core.load}, it uses no Spring,
 * Redis or Caffeine type.
 *
 * <p>This package is internal: any release may change it.
 */
@NullMarked
package io.stampede.core.cache;

import org.jspecify.annotations.NullMarked;
