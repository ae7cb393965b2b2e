/**
 * Hands out the permits that limit how many loads reach an upstream.
 *
 * <p>This package is internal: any release may change it.
 */
@NullMarked
package io.stampede.core.budget;

import org.jspecify.annotations.NullMarked;
