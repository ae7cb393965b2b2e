/**
 * Turns values into bytes and back.
 *
 * <p>This package is internal: any release may change it.
 */
@NullMarked
package io.stampede.objects.codec;

import org.jspecify.annotations.NullMarked;
