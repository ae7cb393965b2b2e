/** Internal: turns values into the bytes of a Redis entry and back. */
@NullMarked
package io.stampede.redis.codec;

import org.jspecify.annotations.NullMarked;
