package io.stampede.spring.aop;

import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Gives a result the form of a method's return type, for advice that expects to get it from the method. */
public interface Returning {

    /** Returns, or throws, as a method with this result would. */
    @Nullable
    Object asReturned(CompletableFuture<@Nullable Object> result) throws Throwable;
}
