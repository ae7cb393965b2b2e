/**
 * What this node knows of each part of Redis: whether it can be relied on, its clock, and which evictions it may lack.
 *
 * <p>This package is internal: any release may change it.
 */
@NullMarked
package io.stampede.redis.partition;

import org.jspecify.annotations.NullMarked;
