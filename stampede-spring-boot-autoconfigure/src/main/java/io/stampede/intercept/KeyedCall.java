package io.stampede.intercept;

import io.stampede.annotation.MethodArguments;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The entries that one invocation of a cached method stands for: one, or for a batch one for each id. */
interface KeyedCall {

    /** One for each entry, with distinct keys. */
    List<Item> items();

    /** The arguments with which the method loads just these items. */
    @Nullable
    Object[] arguments(List<Item> missing);

    /** The value of each of these items in what the method returned. */
    List<@Nullable Object> split(List<Item> loaded, @Nullable Object result);

    /** What the caller gets, given the value of every item. */
    @Nullable
    Object assemble(List<@Nullable Object> values);

    /** One entry: what its key was worked out from, and that key with its scope. */
    record Item(MethodArguments methodArguments, Object key) {}
}
