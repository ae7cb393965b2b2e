package io.stampede.copy;

import io.stampede.codec.CodecException;
import io.stampede.codec.Codecs;
import io.stampede.codec.Immutables;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Takes snapshots of values, so that no caller sees another's changes. It is safe for use by many threads. */
public final class ValueCopier {

    private final Codecs codecs = new Codecs(ValueCopier.class.getClassLoader(), List.of(), Integer.MAX_VALUE);

    /** Captures the value as it is now. The caller keeps the original, and may change it. */
    public Snapshot snapshot(@Nullable Object value) {
        try {
            return new Snapshot(
                    Immutables.isDeeplyImmutable(value) ? value : new CopyOnRead(codecs.snapshot(value)), null);
        } catch (CodecException e) {
            return new Snapshot(null, e.getMessage());
        }
    }

    /** For a cache with {@code copy: false}, whose callers all get this very instance. */
    public Snapshot share(@Nullable Object value) {
        return new Snapshot(value, null);
    }
}
