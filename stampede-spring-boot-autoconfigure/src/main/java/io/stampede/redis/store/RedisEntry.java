package io.stampede.redis.store;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.stampede.store.Entry;
import io.stampede.store.Lifetime;
import io.stampede.store.Validity;
import org.jspecify.annotations.Nullable;

/**
 * An entry of a Redis store. One that a read returns has a <em>version</em>, which changes with every write of the key.
 * A claim quotes it, and Redis refuses the claim if somebody has written since.
 */
final class RedisEntry extends Entry {

    private final String version;
    private final int bytes;

    private RedisEntry(@Nullable Object content, Lifetime lifetime, Validity validity, String version, int bytes) {
        super(content, lifetime, validity);
        this.version = version;
        this.bytes = bytes;
    }

    /** An entry for the read that found it, and for no later one. */
    static RedisEntry found(@Nullable Object content, Lifetime lifetime, String version) {
        return new RedisEntry(content, lifetime, Validities.NEVER, version, 0);
    }

    /**
     * Stands for values that this node cannot read, such as those of another release's classes. It has expired already,
     * so it is never served. It only carries their version to the claim, which Redis would otherwise refuse.
     */
    static RedisEntry unreadable(String version, long now) {
        return found(null, new Lifetime(now, 0, 0, 0, 0), version);
    }

    /** A near copy, or a value that was loaded offline. Its encoded size counts against the near cache's memory. */
    static RedisEntry inProcess(@Nullable Object content, Lifetime lifetime, Validity validity, int bytes) {
        return new RedisEntry(content, lifetime, validity, "", bytes);
    }

    /** The version as exactly the bytes that Redis sent, even if they are garbage, so that the claim matches them. */
    static byte[] versionOf(@Nullable Entry entry) {
        return (entry instanceof RedisEntry known ? known.version : "").getBytes(ISO_8859_1);
    }

    @Override
    public int bytes() {
        return bytes;
    }
}
