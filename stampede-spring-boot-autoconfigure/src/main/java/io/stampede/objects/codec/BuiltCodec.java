package io.stampede.objects.codec;

import io.stampede.objects.model.JdkContainer;
import io.stampede.objects.model.KeyLookup;
import io.stampede.objects.model.Views;
import org.jspecify.annotations.Nullable;

/** A container that is made from its parts at once, such as {@code List.of} or {@code Optional}. */
final class BuiltCodec extends TypeCodec {

    final JdkContainer container;

    BuiltCodec(JdkContainer container) {
        super(Numbering.BUILT);
        this.container = container;
    }

    @Override
    void write(GraphWriter out, Object value) {
        Object lock = Views.lockOf(value);
        if (lock == null) {
            out.writeAll(container.partsOf(value));
        } else {
            synchronized (lock) {
                out.writeAll(container.partsOf(value));
            }
        }
    }

    @Override
    Object read(GraphReader in) {
        @Nullable Object[] parts = in.readAll();
        in.limits().spendOnKeys(parts, container == JdkContainer.MAP_OF ? 2 : 1, container.lookup());
        Object value = container.builder().build(parts);
        if (container.lookup() != KeyLookup.NONE && in.hasCycles()) {
            in.checkAtEnd(() -> Contents.requireSound(in, value));
        }
        return value;
    }
}
