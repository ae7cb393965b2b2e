/**
 * Holds a transaction's evictions and loaded values back until it commits.
 *
 * <p>This package is internal: any release may change it.
 */
@NullMarked
package io.stampede.spring.transaction;

import org.jspecify.annotations.NullMarked;
