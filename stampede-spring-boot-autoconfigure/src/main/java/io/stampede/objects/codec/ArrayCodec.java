package io.stampede.objects.codec;

import java.lang.reflect.Array;
import org.jspecify.annotations.Nullable;

/** An array of objects: its dimensions, its innermost element type, then its elements. */
final class ArrayCodec extends TypeCodec {

    ArrayCodec() {
        super(Numbering.OPENED);
    }

    @Override
    void write(GraphWriter out, Object value) {
        int dimensions = 0;
        Class<?> base = value.getClass();
        for (; base.isArray(); base = base.getComponentType()) {
            dimensions++;
        }
        out.bytes().writeByte(dimensions);
        out.writeClass(base);
        out.opened(value);
        out.writeAll((Object[]) value);
    }

    @Override
    Object read(GraphReader in) {
        int dimensions = in.bytes().readUnsignedByte();
        Class<?> component = in.readClass();
        for (int i = 1; i < dimensions; i++) {
            component = component.arrayType();
        }
        @Nullable Object[] array = (Object[]) Array.newInstance(component, in.readCount());
        int id = in.opened(array);
        for (int i = 0; i < array.length; i++) {
            array[i] = in.read();
        }
        in.closed(id);
        return array;
    }
}
