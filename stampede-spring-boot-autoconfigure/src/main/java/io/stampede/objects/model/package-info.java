/**
 * Describes classes and takes objects apart, for copies, the codec, keys, sizes and digests.
 *
 * <p>This package is internal: any release may change it.
 */
@NullMarked
package io.stampede.objects.model;

import org.jspecify.annotations.NullMarked;
