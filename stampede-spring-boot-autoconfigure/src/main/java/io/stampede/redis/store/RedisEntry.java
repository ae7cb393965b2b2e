package io.stampede.redis.store;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.stampede.store.Entry;
import io.stampede.store.Lifetime;
import io.stampede.store.Validity;
import org.jspecify.annotations.Nullable;

/** An entry that was read from Redis or is bound for it. */
final class RedisEntry extends Entry {

    private final String version;
    private final int bytes;

    /** @param version changes with every write of the key's values of this type */
    RedisEntry(@Nullable Object content, Lifetime lifetime, Validity validity, String version, int bytes) {
        super(content, lifetime, validity);
        this.version = version;
        this.bytes = bytes;
    }

    /** The very bytes that Redis sent, even if they are garbage. */
    static byte[] versionOf(@Nullable Entry entry) {
        return (entry instanceof RedisEntry known ? known.version : "").getBytes(ISO_8859_1);
    }

    @Override
    public int bytes() {
        return bytes;
    }
}
