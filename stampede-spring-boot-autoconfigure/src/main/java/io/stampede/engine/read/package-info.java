/**
 * The one read path: look up, decide, join or start a flight, load, store, and wait.
 *
 * <p>This package is internal: any release may change it.
 */
@NullMarked
package io.stampede.engine.read;

import org.jspecify.annotations.NullMarked;
