package io.stampede.codec;

import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A collection or map that is made empty and then filled.
 *
 * @param setting what an empty one is made from, such as its comparator
 */
record ContainerCodec(
        KeyLookup lookup, Function<Object, @Nullable Object> setting, Function<@Nullable Object, Object> empty)
        implements TypeCodec {

    @Override
    public Identity identity() {
        return Identity.OPENED;
    }

    @Override
    public void write(GraphWriter out, Object value) {
        JdkInternals.forEachBacking(value, Entities::fetched);
        out.write(setting.apply(value));
        out.opened(value);
        out.writeAll(Contents.of(value));
    }

    @Override
    public Object read(GraphReader in) {
        Object container = empty.apply(in.read());
        int id = in.opened(container);
        Contents.fill(in, container, in.readAll(), lookup);
        in.closed(id);
        return container;
    }
}
