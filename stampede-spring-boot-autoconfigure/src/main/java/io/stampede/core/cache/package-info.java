/**
 * The caches of an application, and the flights and loads that are under way in them. Like the read path in its
 * subpackage, it uses no Spring, Redis or Caffeine type.
 *
 * <p>This package is internal: any release may change it.
 */
@NullMarked
package io.stampede.core.cache;

import org.jspecify.annotations.NullMarked;
