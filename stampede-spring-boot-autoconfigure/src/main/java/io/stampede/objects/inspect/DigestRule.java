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
record DigestRule(DigestKind kind, List<Field> fields) {

    enum DigestKind {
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
        DigestKind kind = kindOf(type);
        List<Field> fields = kind == DigestKind.FIELDS ? ClassInfo.of(type).dataFields() : List.of();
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

    private static DigestKind kindOf(Class<?> type) {
        if (type.isArray()) {
            return type.getComponentType().isPrimitive() ? DigestKind.PLAIN : DigestKind.ELEMENTS;
        }
        Sharing sharing = Sharing.of(type);
        if (sharing == Sharing.IMMUTABLE) {
            return DigestKind.PLAIN;
        }
        if (sharing != Sharing.DATA || type.isHidden() || type == Object.class) {
            return DigestKind.NO_DATA;
        }
        if (Proxy.isProxyClass(type) || ClassInfo.of(type).kind() == ClassInfo.ClassKind.INCOMPLETE) {
            return DigestKind.UNREADABLE;
        }
        if (Collection.class.isAssignableFrom(type) && isListedByJdk(type, "iterator")) {
            return DigestKind.ELEMENTS;
        }
        if (Map.class.isAssignableFrom(type) && isListedByJdk(type, "entrySet")) {
            return DigestKind.ENTRIES;
        }
        if (!ClassInfo.isClosed(type)) {
            return DigestKind.FIELDS;
        }
        boolean hashesContent = ClassUtils.getMethod(type, "hashCode").getDeclaringClass() != Object.class;
        return hashesContent || CharSequence.class.isAssignableFrom(type) || Number.class.isAssignableFrom(type)
                ? DigestKind.PLAIN
                : DigestKind.UNREADABLE;
    }

    /** The iterator of an abstract class such as {@code AbstractList} would call the subclass's methods. */
    private static boolean isListedByJdk(Class<?> type, String method) {
        Class<?> lister = ClassUtils.getMethod(type, method).getDeclaringClass();
        return ClassInfo.isClosed(type)
                || JdkContainer.of(type) != null
                || (ClassInfo.isClosed(lister) && !Modifier.isAbstract(lister.getModifiers()));
    }
}
