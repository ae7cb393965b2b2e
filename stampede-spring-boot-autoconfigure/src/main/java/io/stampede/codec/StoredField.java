package io.stampede.codec;

import java.lang.reflect.Field;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** One stored field. Reflection checks the type of whatever the bytes try to put in it. */
final class StoredField {

    private final Field field;
    private final @Nullable TypeCodec primitive;

    private StoredField(Field field) {
        if (!field.trySetAccessible()) {
            throw new UnsupportedValueException("its module does not open "
                            + field.getDeclaringClass().getName())
                    .at(field);
        }
        Class<?> type = field.getType();
        this.field = field;
        this.primitive = type.isPrimitive() ? TypeCodecs.of(ClassUtils.resolvePrimitiveIfNecessary(type)) : null;
    }

    static List<StoredField> allOf(Class<?> type) {
        return Fields.of(type).stream().map(StoredField::new).toList();
    }

    Field field() {
        return field;
    }

    @Nullable
    Object get(Object owner) {
        return ReflectionUtils.getField(field, owner);
    }

    void set(Object owner, @Nullable Object value) {
        if (!ClassUtils.isAssignableValue(field.getType(), value)) {
            String found = value == null ? "null" : "a " + value.getClass().getName();
            throw new UnsupportedValueException("it reads as " + found + ", which the field cannot hold").at(field);
        }
        ReflectionUtils.setField(field, owner, value);
    }

    void write(GraphWriter out, Object owner) {
        try {
            Object value = get(owner);
            if (primitive != null && value != null) {
                primitive.write(out, value);
            } else {
                out.write(value);
            }
        } catch (UnsupportedValueException e) {
            throw e.at(field);
        }
    }

    @Nullable
    Object read(GraphReader in) {
        try {
            return primitive != null ? primitive.read(in) : in.read();
        } catch (UnsupportedValueException e) {
            throw e.at(field);
        }
    }
}
