package io.stampede.codec;

import org.jspecify.annotations.Nullable;

/**
 * A JDK object that is made from its parts at once, such as {@code List.of} or {@code Optional}.
 *
 * @param stride 2 where the parts are keys and values in turn, else 1
 */
record BuiltCodec(KeyLookup lookup, int stride, Splitter splitter, Builder builder) implements TypeCodec {

    interface Splitter {
        @Nullable
        Object[] partsOf(Object value);
    }

    interface Builder {
        Object build(@Nullable Object[] parts);
    }

    @Override
    public Identity identity() {
        return Identity.BUILT;
    }

    @Override
    public void write(GraphWriter out, Object value) {
        out.writeAll(splitter.partsOf(value));
    }

    @Override
    public Object read(GraphReader in) {
        @Nullable Object[] parts = in.readAll();
        in.limits().spendOnKeys(parts, stride, lookup);
        Object value = builder.build(parts);
        if (lookup != KeyLookup.NONE && in.hasCycles()) {
            in.checkAtEnd(() -> Contents.requireSound(in, value));
        }
        return value;
    }
}
