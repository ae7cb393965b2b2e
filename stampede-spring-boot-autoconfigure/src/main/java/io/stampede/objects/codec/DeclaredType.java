package io.stampede.objects.codec;

import io.stampede.objects.model.DeclaredClasses;
import java.lang.reflect.Type;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/** A method's value type, and the classes that it leads to. */
final class DeclaredType {

    private final Class<?> raw;
    private final String description;
    private final List<Class<?>> reachable;

    DeclaredType(Type type) {
        this.raw = DeclaredClasses.erase(type);
        this.description = Shapes.describe(raw.isPrimitive() ? ClassUtils.resolvePrimitiveIfNecessary(raw) : type);
        this.reachable = DeclaredClasses.of(type);
    }

    /** The classes that the type leads to, sorted by name. JDK classes are left out unless they are enums. */
    List<Class<?>> reachable() {
        return reachable;
    }

    long variant(String codec) {
        return Shapes.digest(codec + "\n" + description + "\n" + Shapes.ofAll(reachable));
    }

    /** Returns the value if a method of this type could have returned it. */
    @Nullable
    Object require(@Nullable Object value) {
        if (!ClassUtils.isAssignableValue(raw, value)) {
            String found = value == null ? "null" : "a " + value.getClass().getName();
            throw new UnsupportedValueException("it reads as " + found + ", not as the declared " + raw.getName());
        }
        return value;
    }
}
