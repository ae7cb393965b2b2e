/** Internal: the store and the budget of a fleet, on Redis. */
@NullMarked
package io.stampede.redis;

import org.jspecify.annotations.NullMarked;
