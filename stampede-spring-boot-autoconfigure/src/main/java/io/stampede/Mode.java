package io.stampede;

/** Where a cache keeps its entries, and how far its loads are coordinated. */
public enum Mode {
    /** {@link #LEASE} if the application has a {@code RedisConnectionFactory}, else {@link #LOCAL}. */
    AUTO,
    /** In this process. A node runs one load of a key at a time, and refreshes ahead of expiry. */
    LOCAL,
    /** In Redis. Nodes refresh early at random (XFetch) and never wait for each other. */
    XFETCH,
    /** In Redis. XFetch decides when to refresh and a lease decides who, so the fleet runs one load of a key. */
    LEASE
}
