/**
 * Works out the figures that the endpoint shows.
 *
 * <p>This package is internal: any release may change it.
 */
@NullMarked
package io.stampede.monitor.stats;

import org.jspecify.annotations.NullMarked;
