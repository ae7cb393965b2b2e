package io.stampede.objects.inspect;

import io.stampede.objects.model.ClassInfo;
import io.stampede.objects.model.JdkContainer;
import io.stampede.objects.model.Sharing;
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
record DigestRule(Kind kind, List<Field> fields) {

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

    private static final ClassValue<DigestRule> RULES = ClassInfo.perClass(type -> {
        Kind kind = kindOf(type);
        List<Field> fields = kind == Kind.FIELDS ? ClassInfo.of(type).dataFields() : List.of();
        return new DigestRule(
                kind, fields.stream().filter(Field::trySetAccessible).toList());
    });

    static DigestRule of(Class<?> type) {
        return RULES.get(type);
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
        if (Proxy.isProxyClass(type) || ClassInfo.of(type).kind() == ClassInfo.Kind.INCOMPLETE) {
            return Kind.UNREADABLE;
        }
        if (Collection.class.isAssignableFrom(type) && isListedByJdk(type, "iterator")) {
            return Kind.ELEMENTS;
        }
        if (Map.class.isAssignableFrom(type) && isListedByJdk(type, "entrySet")) {
            return Kind.ENTRIES;
        }
        if (!ClassInfo.isClosed(type)) {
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
        return ClassInfo.isClosed(type)
                || JdkContainer.of(type) != null
                || (ClassInfo.isClosed(lister) && !Modifier.isAbstract(lister.getModifiers()));
    }
}
