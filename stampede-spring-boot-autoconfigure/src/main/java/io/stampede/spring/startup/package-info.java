/**
 * Finds the annotated beans at start-up, checks them, and gives their proxies an interceptor.
 *
 * <p>This package is internal: any release may change it.
 */
@NullMarked
package io.stampede.spring.startup;

import org.jspecify.annotations.NullMarked;
