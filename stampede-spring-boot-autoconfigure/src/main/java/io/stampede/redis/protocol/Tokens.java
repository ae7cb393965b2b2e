package io.stampede.redis.protocol;

import io.stampede.core.concurrent.Entropy;
import java.util.HexFormat;

/** Makes the random names of nodes, evictions and epochs. */
public final class Tokens {

    private Tokens() {}

    /** Returns 16 hexadecimal digits. The scripts take an epoch with any other character for damage. */
    public static String random() {
        return HexFormat.of().toHexDigits(Entropy.nextLong());
    }
}
