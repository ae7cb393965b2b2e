/**
 * The one read path: look up, join or start a load, wait, and store. It uses no Spring, Redis or Caffeine type.
 *
 * <p>This package is internal: any release may change it.
 */
@NullMarked
package io.stampede.engine;

import org.jspecify.annotations.NullMarked;
