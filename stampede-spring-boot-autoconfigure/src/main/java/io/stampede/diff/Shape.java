package io.stampede.diff;

import io.stampede.model.Sharing;
import io.stampede.model.Types;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.net.URL;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;
import org.springframework.util.ObjectUtils;

/** How to read the objects of one class without running the application's code, which might fetch something. */
record Shape(Kind kind, List<Field> fields) {

    enum Kind {
        /** A number, a text, a date or the like, which has a hash of its content. */
        PLAIN,
        /** A client, a lock or a lambda, which is no part of the data. */
        NO_DATA,
        ELEMENTS,
        ENTRIES,
        FIELDS,
        UNREADABLE
    }

    private static final ClassValue<Shape> SHAPES = new ClassValue<>() {
        @Override
        protected Shape computeValue(Class<?> type) {
            Kind kind = kindOf(type);
            return new Shape(
                    kind,
                    kind != Kind.FIELDS
                            ? List.of()
                            : Types.fields(type).filter(Shape::holdsData).toList());
        }
    };

    static Shape of(Class<?> type) {
        return SHAPES.get(type);
    }

    /** A URL's own hash looks up its host, and a builder or an atomic number has no hash of its content. */
    static long hashOfPlain(@Nullable Object object) {
        if (object instanceof Long number) {
            return number;
        }
        boolean byText = object instanceof URL || object instanceof CharSequence || object instanceof Number;
        return ObjectUtils.nullSafeHashCode(byText ? String.valueOf(object) : object);
    }

    private static Kind kindOf(Class<?> type) {
        if (type.isArray()) {
            return type.getComponentType().isPrimitive() ? Kind.PLAIN : Kind.ELEMENTS;
        }
        Sharing sharing = Sharing.of(type);
        if (sharing == Sharing.IMMUTABLE) {
            return Kind.PLAIN;
        }
        if (sharing != Sharing.DATA || type.isHidden() || type == Object.class) {
            return Kind.NO_DATA;
        }
        if (Proxy.isProxyClass(type)) {
            return Kind.UNREADABLE;
        }
        if (Collection.class.isAssignableFrom(type) && isListedByJdk(type, "iterator")) {
            return Kind.ELEMENTS;
        }
        if (Map.class.isAssignableFrom(type) && isListedByJdk(type, "entrySet")) {
            return Kind.ENTRIES;
        }
        if (!Types.isClosed(type)) {
            return Kind.FIELDS;
        }
        boolean hashesContent = ClassUtils.getMethod(type, "hashCode").getDeclaringClass() != Object.class;
        return hashesContent || CharSequence.class.isAssignableFrom(type) || Number.class.isAssignableFrom(type)
                ? Kind.PLAIN
                : Kind.UNREADABLE;
    }

    /** The iterator of an abstract class such as {@code AbstractList} would call the subclass's methods. */
    private static boolean isListedByJdk(Class<?> type, String method) {
        Class<?> lister = ClassUtils.getMethod(type, method).getDeclaringClass();
        return Types.isClosed(type) || (Types.isClosed(lister) && !Modifier.isAbstract(lister.getModifiers()));
    }

    private static boolean holdsData(Field field) {
        return !Types.isClosed(field.getDeclaringClass())
                && !field.getName().startsWith("$$_hibernate_")
                && field.trySetAccessible();
    }
}
