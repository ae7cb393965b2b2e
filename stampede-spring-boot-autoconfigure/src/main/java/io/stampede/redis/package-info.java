/**
 * Puts one node's Redis parts together, and runs its heartbeat and its fleet-wide budgets.
 *
 * <p>This package is internal: any release may change it.
 */
@NullMarked
package io.stampede.redis;

import org.jspecify.annotations.NullMarked;
