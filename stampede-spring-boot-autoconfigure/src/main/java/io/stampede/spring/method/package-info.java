/**
 * Reads Stampede's annotations: their settings, their expressions and the return types of their methods.
 *
 * <p>This package is internal: any release may change it.
 */
@NullMarked
package io.stampede.spring.method;

import org.jspecify.annotations.NullMarked;
