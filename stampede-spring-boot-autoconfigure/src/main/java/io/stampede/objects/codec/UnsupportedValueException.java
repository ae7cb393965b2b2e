package io.stampede.objects.codec;

import io.stampede.objects.model.AccessRefusedException;
import java.lang.reflect.Field;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Why a value cannot be written or read. It becomes a {@link CodecException} at the package's edge. */
final class UnsupportedValueException extends RuntimeException {

    private static final long serialVersionUID = 1L;

    private @Nullable String field;

    UnsupportedValueException(String message) {
        this(message, null);
    }

    UnsupportedValueException(String message, @Nullable Throwable cause) {
        super(message, cause, false, false);
    }

    /** Records the field that holds the unsupported value. If this is called again, the innermost field is kept. */
    UnsupportedValueException at(Field where) {
        if (field == null) {
            field = where.getDeclaringClass().getSimpleName() + "." + where.getName();
        }
        return this;
    }

    /** Runs the work, which calls the application's constructors and serializers and so can fail in any way. */
    static <T extends @Nullable Object> T checked(String failure, Supplier<T> work) throws CodecException {
        try {
            return work.get();
        } catch (UnsupportedValueException e) {
            String where = e.field == null ? "" : " at " + e.field;
            throw new CodecException(failure + where + ": " + e.getMessage(), e.getCause());
        } catch (AccessRefusedException e) {
            throw new CodecException(failure + ": " + e.getMessage(), null);
        } catch (Exception | StackOverflowError | OutOfMemoryError | LinkageError | AssertionError e) {
            // Name only the exception's class: its message may quote the value, which must stay out of the log.
            throw new CodecException(failure + ": " + e.getClass().getName(), e);
        }
    }
}
