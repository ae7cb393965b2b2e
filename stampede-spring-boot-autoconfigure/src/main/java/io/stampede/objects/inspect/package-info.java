/**
 * Estimates how much of the heap a value takes, and finds the fields in which two loads of a value differ.
 *
 * <p>This package is internal: any release may change it.
 */
@NullMarked
package io.stampede.objects.inspect;

import org.jspecify.annotations.NullMarked;
