package io.stampede.objects.codec;

import org.jspecify.annotations.Nullable;

/**
 * A value as bytes.
 *
 * @param shape hex digits that stand for the value's classes beyond those that {@link Codec#variant()} covers, or
 *     nothing if it has none. Values of different shapes are stored side by side, so that old and new nodes do not
 *     overwrite each other's.
 * @param readBack a new copy of the value, which was decoded to check the bytes. It is null if they are too many to store.
 */
@SuppressWarnings("ArrayRecordComponent") // never compared, and too large to copy
public record Encoded(byte[] bytes, String shape, @Nullable Object readBack) {}
