package io.stampede.objects.codec;

import io.stampede.objects.model.Infrastructure;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/** Encodes the values of one declared type. Safe for use by many threads. */
public interface Codec extends Infrastructure {

    /**
     * Sixteen hex digits that stand for the declared type and the shape of the classes reachable from it. Nodes share
     * values only where these agree.
     */
    String variant();

    /** Like {@link #variant()}, for entries that only this owner reads. */
    default String variantOf(String owner) {
        return HexFormat.of().toHexDigits(Shapes.digest(variant() + "\n" + owner));
    }

    /**
     * Turns a value into bytes, of whatever size.
     *
     * @throws CodecException if the value cannot be stored; its message names the field or class, and the fix
     */
    Encoded encode(@Nullable Object value) throws CodecException;

    /**
     * Makes a new copy of the value that the bytes hold.
     *
     * @throws CodecException if the bytes, which are untrusted, are not a value that this node can read faithfully
     */
    @Nullable
    Object decode(byte[] bytes) throws CodecException;
}
