/**
 * What the read path needs from a place that holds entries, whether that is this process or Redis.
 *
 * <p>This package is internal: any release may change it.
 */
@NullMarked
package io.stampede.core.store;

import org.jspecify.annotations.NullMarked;
