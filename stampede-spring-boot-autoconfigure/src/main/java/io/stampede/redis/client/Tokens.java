package io.stampede.redis.client;

import java.util.HexFormat;
import java.util.concurrent.ThreadLocalRandom;

/** Makes the random names of nodes, evictions and epochs. */
public final class Tokens {

    private Tokens() {}

    /** Returns 16 hexadecimal digits. The scripts take an epoch with any other character for damage. */
    public static String random() {
        return HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextLong());
    }
}
