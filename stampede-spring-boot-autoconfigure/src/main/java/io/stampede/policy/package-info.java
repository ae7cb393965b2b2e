/** Internal: one cache's settings, and the arithmetic of when to refresh. */
@NullMarked
package io.stampede.policy;

import org.jspecify.annotations.NullMarked;
