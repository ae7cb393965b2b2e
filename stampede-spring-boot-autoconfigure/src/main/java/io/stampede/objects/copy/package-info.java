/**
 * Gives each caller a value that no other caller can change.
 *
 * <p>This package is internal: any release may change it.
 */
@NullMarked
package io.stampede.objects.copy;

import org.jspecify.annotations.NullMarked;
