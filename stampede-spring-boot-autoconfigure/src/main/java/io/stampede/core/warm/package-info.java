/** Refreshes the keys of caches that have {@code keep-warm}, without waiting for a read. */
@NullMarked
package io.stampede.core.warm;

import org.jspecify.annotations.NullMarked;
