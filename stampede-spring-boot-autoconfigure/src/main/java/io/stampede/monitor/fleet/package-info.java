/**
 * The form in which nodes exchange their reports, and the rules that merge those into one for the fleet.
 *
 * <p>This package is internal: any release may change it.
 */
@NullMarked
package io.stampede.monitor.fleet;

import org.jspecify.annotations.NullMarked;
