/**
 * Takes evictions to Redis and to the near cache of every node.
 *
 * <p>This package is internal: any release may change it.
 */
@NullMarked
package io.stampede.redis.eviction;

import org.jspecify.annotations.NullMarked;
