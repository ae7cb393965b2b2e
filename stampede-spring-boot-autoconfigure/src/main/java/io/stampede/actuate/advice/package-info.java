/**
 * Turns a cache's figures into advice.
 *
 * <p>This package is internal: any release may change it.
 */
@NullMarked
package io.stampede.actuate.advice;

import org.jspecify.annotations.NullMarked;
