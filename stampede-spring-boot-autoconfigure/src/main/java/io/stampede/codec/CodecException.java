package io.stampede.codec;

import org.jspecify.annotations.Nullable;

/** A value could not be encoded, or bytes could not be decoded. */
public final class CodecException extends Exception {

    private static final long serialVersionUID = 1L;

    /** Why a value was refused, for code that must choose advice without parsing the message. */
    public enum Reason {
        /** It holds a class that {@code stampede.redis.allowed-packages} could admit. */
        NOT_ALLOWED,
        /** It has a {@code transient} field that is set. */
        TRANSIENT,
        /** It holds a class with {@code readResolve}, {@code writeObject} or the like. */
        CUSTOM_SERIALIZATION,
        /** It holds a constant that a copy would not equal. */
        CONSTANT,
        /** It holds a bean or another object that does work. */
        LIVE_OBJECT,
        OTHER
    }

    private final Reason reason;
    private final @Nullable Class<?> refusedClass;

    public CodecException(String message, @Nullable Throwable cause) {
        this(message, cause, Reason.OTHER, null);
    }

    CodecException(String message, @Nullable Throwable cause, Reason reason, @Nullable Class<?> refusedClass) {
        super(message, cause);
        this.reason = reason;
        this.refusedClass = refusedClass;
    }

    public Reason reason() {
        return reason;
    }

    /** The class whose package would have to be allowed. It is null unless the reason is {@code NOT_ALLOWED}. */
    public @Nullable Class<?> refusedClass() {
        return refusedClass;
    }
}
