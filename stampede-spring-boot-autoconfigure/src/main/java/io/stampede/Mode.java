package io.stampede;

/** Where a cache keeps its entries, and how far its loads are coordinated. */
public enum Mode {
    /** {@link #LEASE} if the application has a {@code RedisConnectionFactory}, else {@link #LOCAL}. */
    AUTO,
    /**
     * Entries are kept in this process. Each instance of the application runs one load of a key at a time, and
     * refreshes an entry before it expires.
     */
    LOCAL,
    /**
     * Entries are kept in Redis. Each instance refreshes an entry at a random moment shortly before it expires (the
     * XFetch algorithm). Instances never wait for each other, so several may load one key at once.
     */
    XFETCH,
    /**
     * Entries are kept in Redis, and refreshed early as in {@link #XFETCH}. An instance first takes a lease, which is a
     * short lock on the key, so all instances together run one load of a key at a time.
     */
    LEASE
}
