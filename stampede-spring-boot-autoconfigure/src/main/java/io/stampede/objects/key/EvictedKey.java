package io.stampede.objects.key;

import org.jspecify.annotations.Nullable;

/**
 * What an eviction by some value must reach, as of the moment when this was made.
 *
 * @param identity null if the value cannot be a key. It may still equal one that can, so every entry must go.
 */
public record EvictedKey(Object key, @Nullable Identity identity) {

    public static EvictedKey of(@Nullable Object value) {
        try {
            Object key = Keys.of(value);
            return new EvictedKey(key, Identity.of(value, key));
        } catch (UnusableKeyException e) {
            return new EvictedKey(Keys.UNUSABLE, null);
        }
    }
}
