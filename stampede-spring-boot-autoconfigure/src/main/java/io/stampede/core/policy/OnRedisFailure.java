package io.stampede.core.policy;

/** What a load does when Redis cannot coordinate it. */
public enum OnRedisFailure {
    /** The load runs. Each node loads the key for itself, once for all of its callers. */
    LOAD,
    /** The load does not run, and a caller with no value to serve gets an {@code UpstreamBusyException}. */
    FAIL
}
