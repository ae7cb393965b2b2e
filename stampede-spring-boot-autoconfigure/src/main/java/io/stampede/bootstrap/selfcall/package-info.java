/**
 * Reads the bytecode of beans, to find the calls on {@code this} that bypass a cached or evicting method's proxy.
 *
 * <p>This package is internal: any release may change it.
 */
@NullMarked
package io.stampede.bootstrap.selfcall;

import org.jspecify.annotations.NullMarked;
