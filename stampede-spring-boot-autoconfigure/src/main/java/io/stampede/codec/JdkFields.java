package io.stampede.codec;

import java.io.Serializable;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Lets other packages read those private fields of the JDK that belong to a class's serialized form. */
public final class JdkFields {

    private JdkFields() {}

    /** A function that reads the field of an object, or null if this JDK does not let the field be read. */
    public static @Nullable Function<Object, @Nullable Object> reader(Field field) {
        if (!Serializable.class.isAssignableFrom(field.getDeclaringClass())
                || Modifier.isTransient(field.getModifiers())) {
            return null;
        }
        try {
            return SerialFields.getter(field.getDeclaringClass(), field.getName())::get;
        } catch (UnsupportedValueException e) {
            return null;
        }
    }
}
