package io.stampede.core.load;

import io.stampede.objects.key.ValueClasses;
import org.jspecify.annotations.Nullable;

/** Recognizes Kotlin's {@code Result.failure}, with which a method returns an exception in place of throwing it. */
final class KotlinResults {

    private KotlinResults() {}

    /** The exception that the value stands for, or null if it is no failure. */
    static @Nullable Throwable failureIn(@Nullable Object value) {
        Object content = isA("kotlin.Result", value) ? ValueClasses.unboxed(value) : value;
        if (content == null || !isA("kotlin.Result$Failure", content)) {
            return null;
        }
        try {
            return (Throwable) content.getClass().getField("exception").get(content);
        } catch (ReflectiveOperationException hidden) {
            return new IllegalStateException("The method returned a Result.failure", hidden);
        }
    }

    private static boolean isA(String className, @Nullable Object value) {
        return value != null && value.getClass().getName().equals(className);
    }
}
