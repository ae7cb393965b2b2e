/**
 * A cache's settings, and the arithmetic that decides when an entry is refreshed.
 * {@link io.stampede.core.policy.Setting} says how to add a setting.
 *
 * <p>This package is internal: any release may change it.
 */
@NullMarked
package io.stampede.core.policy;

import org.jspecify.annotations.NullMarked;
