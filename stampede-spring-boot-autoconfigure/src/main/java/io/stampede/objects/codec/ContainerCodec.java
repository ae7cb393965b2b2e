package io.stampede.objects.codec;

import io.stampede.objects.model.JdkContainer;
import io.stampede.objects.model.Parts;
import io.stampede.objects.model.Views;

/** A collection or map that is created empty, from a setting such as its comparator, and then filled. */
final class ContainerCodec extends TypeCodec {

    private final JdkContainer container;

    ContainerCodec(JdkContainer container) {
        super(Numbering.OPENED);
        this.container = container;
    }

    @Override
    void write(GraphWriter out, Object value) {
        for (Object backing = Views.backingOf(value); backing != null; backing = Views.backingOf(backing)) {
            GraphWriter.fetched(backing);
        }
        if (!Views.findsKeysLike(container, value)) {
            throw new UnsupportedValueException("a " + value.getClass().getName()
                    + " may compare keys in its own way. Return a TreeSet or a TreeMap with a comparator");
        }
        out.write(container.settingOf(value));
        out.opened(value);
        out.writeAll(Parts.of(value));
    }

    @Override
    Object read(GraphReader in) {
        Object value = container.empty().create(in.read(), 0);
        int id = in.opened(value);
        Contents.fill(in, value, in.readAll(), container.lookup());
        in.closed(id);
        return value;
    }
}
