/**
 * Takes over the methods that have Spring's cache annotations, for the caches that properties adopt.
 *
 * <p>This package is internal: any release may change it.
 */
@NullMarked
package io.stampede.adopt;

import org.jspecify.annotations.NullMarked;
