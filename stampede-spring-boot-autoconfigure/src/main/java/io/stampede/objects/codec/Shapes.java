package io.stampede.objects.codec;

import io.stampede.objects.key.Keys;
import io.stampede.objects.model.ClassInfo;
import java.lang.reflect.GenericArrayType;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.lang.reflect.TypeVariable;
import java.lang.reflect.WildcardType;
import java.util.Arrays;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Computes shapes. The <em>shape</em> of a class is a hash of its name, superclasses, fields and enum constants, by
 * which a node notices bytes that were written with another version of the class. Only names go into it, so it is the
 * same in every JVM and class loader. The text that is hashed is part of the stored format.
 */
final class Shapes {

    private static final ClassValue<Long> SHAPES =
            ClassInfo.perClass(type -> digest(type.getName() + (ClassInfo.isJdk(type) ? "" : members(type))));

    private Shapes() {}

    static long of(Class<?> type) {
        return SHAPES.get(type);
    }

    /** One hash, in hex, of the shapes of all non-JDK classes in the list, in any order. Empty if there are none. */
    static String ofAll(List<Class<?>> types) {
        if (types.isEmpty()) {
            return "";
        }
        String shapes = types.stream()
                .filter(type -> !ClassInfo.isJdk(type))
                .map(type -> HexFormat.of().toHexDigits(of(type)))
                .sorted()
                .collect(Collectors.joining());
        return shapes.isEmpty() ? "" : HexFormat.of().toHexDigits(digest(shapes));
    }

    static long digest(String text) {
        return HexFormat.fromHexDigitsToLong(Keys.digest(text), 0, 2 * Long.BYTES);
    }

    /** The type's name, with variables and wildcards replaced by their bounds. */
    static String describe(Type type) {
        return describe(type, new HashSet<>());
    }

    private static String describe(Type type, Set<Type> open) {
        if (type instanceof ParameterizedType parameterized) {
            return describe(parameterized.getRawType(), open) + "<"
                    + describeAll(parameterized.getActualTypeArguments(), open) + ">";
        } else if (type instanceof GenericArrayType array) {
            return describe(array.getGenericComponentType(), open) + "[]";
        } else if (type instanceof WildcardType wildcard) {
            return describeAll(wildcard.getUpperBounds(), open);
        } else if (type instanceof TypeVariable<?> variable) {
            if (!open.add(variable)) {
                return "?"; // as in T extends Comparable<T>
            }
            String bounds = describeAll(variable.getBounds(), open);
            open.remove(variable);
            return bounds;
        }
        return type.getTypeName();
    }

    private static String describeAll(Type[] types, Set<Type> open) {
        return Arrays.stream(types).map(type -> describe(type, open)).collect(Collectors.joining(","));
    }

    private static String members(Class<?> type) {
        try {
            return type.isEnum() ? " enum " + String.join(",", EnumCodec.namesOf(type)) : ancestry(type) + fields(type);
        } catch (LinkageError | TypeNotPresentException e) {
            return " incomplete"; // it mentions an absent optional dependency, so no instance of it can be stored
        }
    }

    private static String ancestry(Class<?> type) {
        Type parent = type.getGenericSuperclass();
        Class<?> parentClass = type.getSuperclass();
        return parent == null || parentClass == null || ClassInfo.isJdk(type)
                ? ""
                : " extends " + describe(parent) + ancestry(parentClass);
    }

    private static String fields(Class<?> type) {
        return StoredField.inOrder(type).stream()
                .map(field -> " " + field.getDeclaringClass().getName() + "." + field.getName() + ":"
                        + describe(field.getGenericType()))
                .collect(Collectors.joining());
    }
}
