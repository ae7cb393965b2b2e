package io.stampede.codec;

import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A collection or map that is created empty and then filled.
 *
 * @param setting extracts what is needed to create an empty one, such as a {@code TreeSet}'s comparator
 * @param empty creates an empty one from that setting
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
