/**
 * Finds the caller's tenant, and carries the caller's thread locals to a load on another thread.
 *
 * <p>This package is internal: any release may change it.
 */
@NullMarked
package io.stampede.spring.context;

import org.jspecify.annotations.NullMarked;
