package io.stampede.codec;

import java.lang.reflect.GenericArrayType;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.lang.reflect.TypeVariable;
import java.lang.reflect.WildcardType;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/**
 * A method's value type, and the classes that it leads to through type arguments, fields and {@code permits}. Finding
 * them runs no static initialiser.
 */
final class DeclaredType {

    private final Class<?> raw;
    private final String description;
    private final List<Class<?>> reachable;

    DeclaredType(Type type) {
        this.raw = erase(type);
        this.description = Shapes.describe(raw.isPrimitive() ? ClassUtils.resolvePrimitiveIfNecessary(raw) : type);
        Set<Type> seen = new HashSet<>();
        visit(type, seen);
        this.reachable = seen.stream()
                .filter(Class.class::isInstance)
                .<Class<?>>map(found -> (Class<?>) found)
                .filter(found -> !found.isArray() && (found.isEnum() || !Fields.isJdk(found)))
                .sorted(Comparator.comparing(Class::getName))
                .toList();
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

    private static Class<?> erase(Type type) {
        if (type instanceof ParameterizedType parameterized) {
            return erase(parameterized.getRawType());
        } else if (type instanceof GenericArrayType array) {
            return erase(array.getGenericComponentType()).arrayType();
        } else if (type instanceof WildcardType wildcard) {
            return erase(wildcard.getUpperBounds()[0]);
        } else if (type instanceof TypeVariable<?> variable) {
            return erase(variable.getBounds()[0]);
        }
        return type instanceof Class<?> plain ? plain : Object.class;
    }

    private static void visit(@Nullable Type type, Set<Type> seen) {
        if (type != null && seen.add(type)) {
            for (Type next : leadsTo(type)) {
                visit(next, seen);
            }
        }
    }

    private static List<Type> leadsTo(Type type) {
        List<Type> next = new ArrayList<>();
        if (type instanceof ParameterizedType parameterized) {
            next.add(parameterized.getRawType());
            Collections.addAll(next, parameterized.getActualTypeArguments());
        } else if (type instanceof GenericArrayType array) {
            next.add(array.getGenericComponentType());
        } else if (type instanceof WildcardType wildcard) {
            Collections.addAll(next, wildcard.getUpperBounds());
            Collections.addAll(next, wildcard.getLowerBounds());
        } else if (type instanceof TypeVariable<?> variable) {
            Collections.addAll(next, variable.getBounds());
        } else if (type instanceof Class<?> plain && plain.isArray()) {
            next.add(plain.getComponentType());
        } else if (type instanceof Class<?> plain && !plain.isEnum() && !Fields.isJdk(plain)) {
            try {
                next.addAll(partsOf(plain));
            } catch (LinkageError | TypeNotPresentException e) {
                return List.of(); // it mentions an absent optional dependency, so no instance of it can be stored
            }
        }
        return next;
    }

    private static List<Type> partsOf(Class<?> type) {
        List<Type> parts = new ArrayList<>();
        Fields.of(type).forEach(field -> parts.add(field.getGenericType()));
        if (type.isSealed()) {
            Collections.addAll(parts, type.getPermittedSubclasses());
        }
        addInheritedArguments(type, parts);
        return parts;
    }

    /** {@code Tags extends ArrayList<Tag>} leads to Tag, though no field says so. */
    private static void addInheritedArguments(Type type, List<Type> parts) {
        if (type instanceof ParameterizedType parameterized) {
            Collections.addAll(parts, parameterized.getActualTypeArguments());
        }
        Class<?> plain = erase(type);
        if (Fields.isJdk(plain)) {
            return;
        }
        if (plain.getGenericSuperclass() != null) {
            addInheritedArguments(plain.getGenericSuperclass(), parts);
        }
        for (Type parent : plain.getGenericInterfaces()) {
            addInheritedArguments(parent, parts);
        }
    }
}
