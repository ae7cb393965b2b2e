package io.stampede.policy;

/** What a load does when Redis cannot coordinate it. */
public enum OnRedisFailure {
    /** It runs, once per node. */
    LOAD,
    /** It does not run, and its callers get a stale value or an exception. */
    FAIL
}
