package io.stampede.objects.codec;

import org.jspecify.annotations.Nullable;

/** A value could not be encoded, or bytes could not be decoded. */
public final class CodecException extends Exception {

    private static final long serialVersionUID = 1L;

    public CodecException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
