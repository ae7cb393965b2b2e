/**
 * Turns a cache's figures into advice. {@link io.stampede.monitor.advice.Recommendations} says how to add one.
 *
 * <p>This package is internal: any release may change it.
 */
@NullMarked
package io.stampede.monitor.advice;

import org.jspecify.annotations.NullMarked;
