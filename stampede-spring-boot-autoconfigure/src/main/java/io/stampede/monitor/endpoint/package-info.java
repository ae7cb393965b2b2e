/**
 * The actuator endpoint and the live page.
 *
 * <p>This package is internal: any release may change it.
 */
@NullMarked
package io.stampede.monitor.endpoint;

import org.jspecify.annotations.NullMarked;
