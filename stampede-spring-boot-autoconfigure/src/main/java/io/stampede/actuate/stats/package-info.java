/**
 * Works out the figures that the endpoint shows.
 *
 * <p>This package is internal: any release may change it.
 */
@NullMarked
package io.stampede.actuate.stats;

import org.jspecify.annotations.NullMarked;
