/**
 * The clock, the threads and the ways to wait, which every other package takes through its constructors.
 *
 * <p>This package is internal: any release may change it.
 */
@NullMarked
package io.stampede.core.concurrent;

import org.jspecify.annotations.NullMarked;
