/**
 * Sends scripts to Redis through Lettuce or Jedis, and knows whether Redis can be relied on.
 *
 * <p>This package is internal: any release may change it.
 */
@NullMarked
package io.stampede.redis.client;

import org.jspecify.annotations.NullMarked;
