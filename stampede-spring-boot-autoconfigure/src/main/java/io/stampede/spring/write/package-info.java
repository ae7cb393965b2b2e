/**
 * Runs each call of a {@code @StampedeEvict} method, and works out what it evicts.
 *
 * <p>This package is internal: any release may change it.
 */
@NullMarked
package io.stampede.spring.write;

import org.jspecify.annotations.NullMarked;
