package io.stampede.core.concurrent;

import java.security.SecureRandom;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Random numbers that differ between processes which were restored from one checkpoint. Such processes share the state
 * of {@link ThreadLocalRandom}, so each number is mixed with a secret that a node draws anew whenever it starts.
 */
public final class Entropy {

    private static volatile long secret;

    private Entropy() {}

    /** Draws a new secret from the operating system. */
    public static void renew() {
        secret = new SecureRandom().nextLong();
    }

    public static long nextLong() {
        return mix(ThreadLocalRandom.current().nextLong());
    }

    /** A positive number of at most 18 digits, as the scripts expect of a ticket. */
    public static long nextId() {
        return 1 + Math.floorMod(nextLong(), 999_999_999_999_999_999L);
    }

    /** A number that is at least 0 and less than 1. */
    public static double nextDouble() {
        return (nextLong() >>> 11) * 0x1.0p-53;
    }

    /** The odd factor loses no bits, and spreads a difference between two secrets in another way for each number. */
    static long mix(long drawn) {
        return (drawn ^ secret) * 0x9E3779B97F4A7C15L;
    }
}
