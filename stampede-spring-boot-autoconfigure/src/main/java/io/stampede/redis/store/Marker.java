package io.stampede.redis.store;

import io.stampede.core.concurrent.Entropy;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The field of an entry in Redis that vouches for the values which nodes hold in their own processes, because Redis
 * cannot. Every eviction of the entry removes the marker, and the next marker gets another token. So a node whose value
 * was written under the token that Redis still has knows that it has missed no eviction.
 *
 * @param expiries how often the key has been expired since the marker was created
 * @param expiredAt when that last happened, on Redis's clock
 */
record Marker(long token, long expiries, long expiredAt) {

    /** Takes the place of a value's shape in a write or put, and ends the name of the marker's field. */
    static final String SHAPE = "local";

    private static final Pattern FIELD = Pattern.compile("[0-9]+ ([0-9]{1,18}) [0-9]+ ([0-9]{1,18}) ([0-9]{1,16})");

    static long newToken() {
        return Entropy.nextId();
    }

    /** Returns null if the field is damaged. */
    static @Nullable Marker parse(String field) {
        Matcher parts = FIELD.matcher(field);
        return parts.matches()
                ? new Marker(
                        Long.parseLong(parts.group(1)), Long.parseLong(parts.group(2)), Long.parseLong(parts.group(3)))
                : null;
    }
}
