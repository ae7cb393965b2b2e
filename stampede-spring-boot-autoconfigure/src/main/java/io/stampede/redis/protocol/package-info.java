/**
 * What a node says to Redis, and how it reads the answers: the names of keys, the scripts' calls, and the messages. Other
 * releases read the same keys and messages. A script's arguments and reply are free to change, since each node brings
 * its own scripts.
 *
 * <p>This package is internal: any release may change it.
 */
@NullMarked
package io.stampede.redis.protocol;

import org.jspecify.annotations.NullMarked;
