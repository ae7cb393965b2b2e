package io.stampede.objects.key;

import io.stampede.objects.model.ClassFile;
import io.stampede.objects.model.ClassInfo;
import io.stampede.objects.model.MethodCode;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/**
 * What any two equal instances of a class are sure to have in common. It may name too few fields, which makes an
 * eviction remove more than it must, but never too many.
 *
 * @param byContent whether the class is treated as if it compared all its fields: it has no {@code equals} of its own,
 *     or the one that the compiler gives a record
 */
record Equality(boolean byContent, Set<EqualField> matches) {

    /** A field that has equal values in two objects, perhaps only if case is ignored. */
    record EqualField(Field field, boolean ignoringCase) {}

    private static final ClassValue<Equality> OF_CLASS = ClassInfo.perClass(type -> {
        try {
            return find(type);
        } catch (IllegalStateException | LinkageError methodsCannotBeListed) {
            return new Equality(false, Set.of());
        }
    });

    static Equality of(Class<?> type) {
        return OF_CLASS.get(type);
    }

    private static Equality find(Class<?> type) {
        Method equals = ClassUtils.getMethod(type, "equals", Object.class);
        if (equals.getDeclaringClass() == Object.class || (type.isRecord() && isGenerated(equals))) {
            return new Equality(true, Set.of());
        }
        return new Equality(
                false,
                EqualsReader.matches(type, equals.getDeclaringClass()).stream()
                        .filter(match -> !mayBeHashCode(match.field))
                        .collect(Collectors.toUnmodifiableSet()));
    }

    private static boolean isGenerated(Method equals) {
        MethodCode code = ClassFile.of(equals.getDeclaringClass()).methods().get(EqualsReader.EQUALS);
        return code == null
                ? Modifier.isFinal(equals.getModifiers())
                : code.instructions().stream().anyMatch(each -> each.owner().equals("java/lang/runtime/ObjectMethods"));
    }

    /** A hash code that a constructor has stored can differ between JVMs, as that of an enum does. */
    private static boolean mayBeHashCode(Field field) {
        return field.getType() == int.class
                && field.getName().toLowerCase(Locale.ROOT).contains("hash");
    }

    /**
     * The equality of the topmost class that has an {@code equals}, if this type's may accept more. An instance can then
     * equal one of that class under the other rule. Otherwise it is null.
     */
    static @Nullable Equality overriddenBy(Class<?> type) {
        Equality topmost = of(type);
        for (Class<?> parent = type.getSuperclass();
                parent != null && !ClassInfo.isJdk(parent);
                parent = parent.getSuperclass()) {
            topmost = of(parent).matches.isEmpty() ? topmost : of(parent);
        }
        return of(type).matches.containsAll(topmost.matches) ? null : topmost;
    }

    boolean compares(Field field) {
        return byContent || matches.contains(new EqualField(field, false));
    }

    boolean comparesIgnoringCase(Field field) {
        return matches.contains(new EqualField(field, true));
    }
}
