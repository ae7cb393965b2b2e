package io.stampede.spring.write;

import org.jspecify.annotations.Nullable;

/** What an asynchronous method evicts, for each way in which its future or publisher can end. */
@FunctionalInterface
interface AsyncEvictions {

    enum Completion {
        RESULT,
        FAILURE,
        /** The write may have succeeded, and its result will never be known. */
        CANCELLATION
    }

    /** Wraps the futures or the publishers that evicting methods return. */
    interface Wrapper {

        /** The outcome of the returned object reaches the caller only after the evictions. */
        Object evictAfter(Object returned, AsyncEvictions evictions);
    }

    /** The result of a {@code Flux} is null. */
    WriteCollector dueAt(Completion completion, @Nullable Object result);
}
