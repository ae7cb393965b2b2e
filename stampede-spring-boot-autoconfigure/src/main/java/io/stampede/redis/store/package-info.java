/**
 * Keeps entries, tickets and leases in Redis, with a near cache in this process.
 *
 * <p>This package is internal: any release may change it.
 */
@NullMarked
package io.stampede.redis.store;

import org.jspecify.annotations.NullMarked;
