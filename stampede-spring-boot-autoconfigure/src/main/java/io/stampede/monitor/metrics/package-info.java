/**
 * Micrometer meters and observations.
 *
 * <p>This package is internal: any release may change it.
 */
@NullMarked
package io.stampede.monitor.metrics;

import org.jspecify.annotations.NullMarked;
