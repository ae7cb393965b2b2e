package io.stampede.objects.codec;

/**
 * A value as bytes.
 *
 * @param shape hex digits that stand for the value's classes beyond those that {@link Codec#variant()} covers, or
 *     nothing if it has none. Values of different shapes are stored side by side, so that old and new nodes do not
 *     overwrite each other's.
 */
@SuppressWarnings("ArrayRecordComponent") // never compared, and too large to copy
public record Encoded(byte[] bytes, String shape) {}
