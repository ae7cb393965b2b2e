/**
 * Protects the loads of caches that stay the application's own. Spring reads the annotations, and its caches hold the values.
 *
 * <p>This package is internal: any release may change it.
 */
@NullMarked
package io.stampede.spring.adopt;

import org.jspecify.annotations.NullMarked;
