/**
 * The one read path: look up, decide, join or start a flight, load, store, and wait.
 *
 * <p>This package is internal: any release may change it.
 */
@NullMarked
package io.stampede.core.load;

import org.jspecify.annotations.NullMarked;
