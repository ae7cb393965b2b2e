package io.stampede.copy;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** An entry holds this in place of a mutable value. It makes a new copy of the value for each caller. */
public record CopyOnRead(Supplier<@Nullable Object> source) {

    /** What to give one caller: a copy if the content is of this class, else the content itself. */
    public static @Nullable Object open(@Nullable Object content) {
        return content instanceof CopyOnRead copies ? copies.source.get() : content;
    }
}
