/**
 * Carries the reports of the nodes to each other, and merges them into one for the fleet.
 *
 * <p>This package is internal: any release may change it.
 */
@NullMarked
package io.stampede.monitor.fleet;

import org.jspecify.annotations.NullMarked;
