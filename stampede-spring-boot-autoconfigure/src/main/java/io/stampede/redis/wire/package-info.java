/** Internal: runs scripts and hears messages through the application's Redis client, with deadlines of our own. */
@NullMarked
package io.stampede.redis.wire;

import org.jspecify.annotations.NullMarked;
