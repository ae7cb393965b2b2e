package io.stampede.redis;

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

    static String versionOf(@Nullable Entry entry) {
        return entry instanceof RedisEntry known ? known.version : "";
    }

    @Override
    public int bytes() {
        return bytes;
    }
}
