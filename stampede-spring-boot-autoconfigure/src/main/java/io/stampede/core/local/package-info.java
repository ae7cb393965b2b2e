/**
 * Keeps entries in this process, on Caffeine.
 *
 * <p>This package is internal: any release may change it.
 */
@NullMarked
package io.stampede.core.local;

import org.jspecify.annotations.NullMarked;
