/**
 * Tells which objects every caller may share, and which only one caller can use.
 *
 * <p>This package is internal: any release may change it.
 */
@NullMarked
package io.stampede.copy.shared;

import org.jspecify.annotations.NullMarked;
