/**
 * Implements {@code evict-on-write}. It watches the application's {@code DataSource} beans, makes each load join the
 * groups of the tables that it reads, and evicts those groups when a write commits.
 *
 * <p>This package is internal: any release may change it.
 */
@NullMarked
package io.stampede.spring.jdbc;

import org.jspecify.annotations.NullMarked;
