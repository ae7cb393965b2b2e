/**
 * Micrometer meters and observations.
 *
 * <p>This package is internal: any release may change it.
 */
@NullMarked
package io.stampede.metrics;

import org.jspecify.annotations.NullMarked;
