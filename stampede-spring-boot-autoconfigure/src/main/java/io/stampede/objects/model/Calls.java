package io.stampede.objects.model;

import java.lang.reflect.UndeclaredThrowableException;
import org.jspecify.annotations.Nullable;

/** Runs reflective calls, which declare checked exceptions that no caller can do anything about. */
public final class Calls {

    /** A call that may throw anything. */
    public interface ThrowingCall<T extends @Nullable Object> {
        T run() throws Throwable;
    }

    private Calls() {}

    public static <T extends @Nullable Object> T unchecked(ThrowingCall<T> call) {
        try {
            return call.run();
        } catch (Throwable e) {
            throw rethrown(e);
        }
    }

    /** Throws an error as it is, and returns any other failure as an exception for the caller to throw. */
    public static RuntimeException rethrown(Throwable failure) {
        if (failure instanceof Error error) {
            throw error;
        }
        return failure instanceof RuntimeException unchecked ? unchecked : new UndeclaredThrowableException(failure);
    }
}
