package io.stampede.redis;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.stampede.engine.Entry;
import io.stampede.engine.Guard;
import io.stampede.engine.Lifetime;
import org.jspecify.annotations.Nullable;

/** An entry that was read from Redis or is bound for it. */
final class RedisEntry extends Entry {

    private final String version;
    private final int bytes;

    /** @param version changes with every write of the key's values of this type */
    RedisEntry(@Nullable Object content, Lifetime lifetime, Guard guard, String version, int bytes) {
        super(content, lifetime, guard);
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
