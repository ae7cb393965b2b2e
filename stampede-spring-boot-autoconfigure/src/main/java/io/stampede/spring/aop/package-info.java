/**
 * Places Stampede among a proxy's other advice, and runs that advice again for a load that has no caller.
 *
 * <p>This package is internal: any release may change it.
 */
@NullMarked
package io.stampede.spring.aop;

import org.jspecify.annotations.NullMarked;
