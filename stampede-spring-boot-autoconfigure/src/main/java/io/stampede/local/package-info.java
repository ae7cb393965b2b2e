/**
 * Keeps entries in this process, on Caffeine.
 *
 * <p>This package is internal: any release may change it.
 */
@NullMarked
package io.stampede.local;

import org.jspecify.annotations.NullMarked;
