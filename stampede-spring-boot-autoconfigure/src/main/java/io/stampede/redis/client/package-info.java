/**
 * Sends scripts to Redis through Lettuce, Jedis or another client, and keeps the connections working.
 *
 * <p>This package is internal: any release may change it.
 */
@NullMarked
package io.stampede.redis.client;

import org.jspecify.annotations.NullMarked;
