/**
 * Runs each call of a cached method through the read path, for every supported return type.
 *
 * <p>This package is internal: any release may change it.
 */
@NullMarked
package io.stampede.spring.call;

import org.jspecify.annotations.NullMarked;
