/**
 * Compares refreshed values with those that they replace, to find the writes that do not evict.
 *
 * <p>This package is internal: any release may change it.
 */
@NullMarked
package io.stampede.monitor.changes;

import org.jspecify.annotations.NullMarked;
