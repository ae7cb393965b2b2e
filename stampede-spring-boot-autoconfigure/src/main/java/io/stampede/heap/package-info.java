/**
 * Estimates how much of the heap a value takes.
 *
 * <p>This package is internal: any release may change it.
 */
@NullMarked
package io.stampede.heap;

import org.jspecify.annotations.NullMarked;
