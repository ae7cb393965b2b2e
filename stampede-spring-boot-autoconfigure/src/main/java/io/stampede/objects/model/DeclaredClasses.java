package io.stampede.objects.model;

import java.lang.reflect.GenericArrayType;
import java.lang.reflect.Modifier;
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

/**
 * Finds the classes that a declared type leads to through type arguments, fields and {@code permits}. That runs no static
 * initialiser.
 */
public final class DeclaredClasses {

    private DeclaredClasses() {}

    /** The classes, sorted by name. JDK classes are left out unless they are enums. */
    public static List<Class<?>> of(Type type) {
        Set<Type> seen = new HashSet<>();
        visit(type, seen);
        return seen.stream()
                .filter(Class.class::isInstance)
                .<Class<?>>map(found -> (Class<?>) found)
                .filter(found -> !found.isArray() && (found.isEnum() || !ClassInfo.isJdk(found)))
                .sorted(Comparator.comparing(Class::getName))
                .toList();
    }

    /**
     * Checks that this JVM lets values of the type be copied, and perhaps decoded.
     *
     * @param decoded whether values are decoded, which makes even their immutable objects anew
     * @throws AccessRefusedException if it does not
     */
    public static void requireConstructible(Type type, boolean decoded) {
        for (Class<?> each : of(type)) {
            try {
                if (!Modifier.isAbstract(each.getModifiers())
                        && Sharing.of(each) == Sharing.DATA
                        && !each.isRecord()
                        && Constants.singletonField(each) == null
                        && (decoded || mayChange(each, new HashSet<>()))) {
                    Instantiator.check(each);
                }
            } catch (LinkageError e) {
                // It mentions an absent optional dependency, so no instance of it is copied or decoded.
            }
        }
    }

    /** Whether the declared fields leave room for an object of this class to change. */
    static boolean mayChange(Class<?> type, Set<Class<?>> seen) {
        if (Sharing.of(type) != Sharing.DATA || !seen.add(type)) {
            return false;
        }
        return type.isArray()
                || ClassInfo.isJdk(type)
                || Modifier.isAbstract(type.getModifiers())
                || ClassInfo.of(type).fields().stream()
                        .anyMatch(field -> !ClassInfo.isFinal(field) || mayChange(field.getType(), seen));
    }

    public static Class<?> erase(Type type) {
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
        } else if (type instanceof Class<?> plain && !plain.isEnum() && !ClassInfo.isJdk(plain)) {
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
        ClassInfo.of(type).dataFields().forEach(field -> parts.add(field.getGenericType()));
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
        if (ClassInfo.isJdk(plain)) {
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
