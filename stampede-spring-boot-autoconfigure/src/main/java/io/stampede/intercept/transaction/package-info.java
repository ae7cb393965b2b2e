/** Internal: holds evictions and loaded values back until the caller's transaction commits. */
@NullMarked
package io.stampede.intercept.transaction;

import org.jspecify.annotations.NullMarked;
