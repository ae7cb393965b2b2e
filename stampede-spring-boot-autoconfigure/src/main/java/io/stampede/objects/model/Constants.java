package io.stampede.objects.model;

import java.io.Serializable;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Recognizes constants, such as {@code Status.BLOCKED} or a Kotlin {@code object}. Programs compare them by identity,
 * so a copy would be wrong. A constant is held by a static final field of its own class, of a supertype, of a class
 * that encloses one of these, or of a class whose static fields a cached method reads.
 */
public final class Constants {

    /** The classes whose static fields a cached method reads. Its monitor covers it, and replacing the candidates. */
    private static final Set<Class<?>> HOLDERS = Collections.newSetFromMap(new WeakHashMap<>());

    /** The fields are read each time, because one may still be null while its class is being initialized. */
    private static volatile ClassValue<Field[]> candidates = ClassInfo.perClass(Constants::candidatesFor);

    private static final ClassValue<Boolean> IS_ENTITY = ClassInfo.perClass(ClassInfo::isEntity);

    private static final ClassValue<Boolean> NEEDS_IDENTITY = ClassInfo.perClass(Constants::changesAndLacksEquals);

    private Constants() {}

    /** Lets the constants of this class count. It is initialized only once a value has the type of one of them. */
    public static void addHolder(Class<?> holder) {
        synchronized (HOLDERS) {
            if (!ClassInfo.isJdk(holder) && HOLDERS.add(holder)) {
                candidates = ClassInfo.perClass(Constants::candidatesFor);
            }
        }
    }

    /** What the object holds in its final fields, and so for as long as it lives. */
    public static Stream<Object> heldBy(Object owner) {
        try {
            return ClassInfo.of(owner.getClass()).dataFields().stream()
                    .filter(field -> ClassInfo.isFinal(field) && field.trySetAccessible())
                    .flatMap(field -> Stream.<Object>ofNullable(ReflectionUtils.getField(field, owner)));
        } catch (LinkageError e) {
            return Stream.empty(); // a field's type belongs to an optional library that is absent
        }
    }

    /**
     * Whether no copy can stand for an object of this class, because it can change and equals only itself. A serializable
     * class is made to be copied.
     */
    public static boolean needsIdentity(Class<?> type) {
        return NEEDS_IDENTITY.get(type);
    }

    private static boolean changesAndLacksEquals(Class<?> type) {
        try {
            return !ClassInfo.isJdk(type)
                    && !Serializable.class.isAssignableFrom(type)
                    && ClassUtils.getMethod(type, "equals", Object.class).getDeclaringClass() == Object.class
                    && DeclaredClasses.mayChange(type, new HashSet<>());
        } catch (LinkageError e) {
            return true; // it mentions an absent optional library, as a client may and data does not
        }
    }

    /** The static fields that may hold an object of this class. There may be more once a holder has been added. */
    public static Field[] candidatesOf(Class<?> type) {
        return candidates.get(type);
    }

    /** Whether the object is a constant, given the {@linkplain #candidatesOf candidates} of its class. */
    public static boolean isConstant(Object object, Field[] fields) {
        Field holder = holderOf(object, fields);
        return holder != null && ClassInfo.isFinal(holder);
    }

    /** The field that makes this object a constant, or else a static field of its class that holds it for now. */
    public static @Nullable Field holderOf(Object object) {
        return holderOf(object, candidates.get(object.getClass()));
    }

    /** The one of these static fields that holds the object, or null if none does. */
    public static @Nullable Field holderOf(Object object, Field[] fields) {
        for (Field field : fields) {
            try {
                if (ReflectionUtils.getField(field, null) == object) {
                    return field;
                }
            } catch (LinkageError e) {
                // The field's class cannot be initialized, so the application has got nothing from it.
            }
        }
        return null;
    }

    /** The static final fields, of any type, that the class declares or inherits from a superclass. */
    public static Field[] declaredBy(Class<?> type) {
        return Stream.<Class<?>>iterate(type, owner -> owner != null && !ClassInfo.isJdk(owner), Class::getSuperclass)
                .flatMap(Constants::staticFields)
                .filter(ClassInfo::isFinal)
                .toArray(Field[]::new);
    }

    /** Where a class without state, such as a Kotlin {@code object}, keeps its one instance. Null for any other. */
    public static @Nullable Field singletonField(Class<?> type) {
        List<Field> constants = staticFields(type)
                .filter(field -> ClassInfo.isFinal(field) && field.getType() == type)
                .toList();
        return constants.size() == 1 && ClassInfo.of(type).dataFields().isEmpty() ? constants.get(0) : null;
    }

    /**
     * The original keys or members that a copied map or set does not find, because they compare by identity. Any of them
     * could be a constant that is not recognized, and with which a caller will look. Entities are
     * left out, since each session has instances of its own.
     *
     * @param originalOf gives the object of which a key is the copy, or null if the key is no copy
     */
    public static List<Object> lostKeys(Object copy, Function<Object, @Nullable Object> originalOf) {
        Collection<?> keys = Parts.keysOf(copy);
        List<Object> lost = new ArrayList<>();
        for (Object key : keys.toArray()) {
            Object original = key == null || Sharing.isPlainValue(key.getClass()) ? null : originalOf.apply(key);
            if (original != null && !IS_ENTITY.get(original.getClass()) && !keys.contains(original)) {
                lost.add(original);
            }
        }
        return lost;
    }

    /** Another class's list or map is no constant. Callers expect to change what they get, and a copy equals it. */
    private static Field[] candidatesFor(Class<?> type) {
        boolean alwaysData = ClassInfo.isJdk(type) || type.isArray() || ClassInfo.hasElements(type);
        List<Class<?>> holders;
        synchronized (HOLDERS) {
            holders = alwaysData ? List.of() : List.copyOf(HOLDERS);
        }
        Stream<Field> elsewhere = holders.stream()
                .flatMap(Supertypes::of)
                .flatMap(Constants::staticFields)
                .filter(field -> ClassInfo.isFinal(field) && field.getType() != Object.class);
        return Stream.concat(staticFieldsAround(type), elsewhere)
                .filter(field -> field.getType().isAssignableFrom(type))
                .distinct()
                .sorted(Comparator.comparing(field -> !ClassInfo.isFinal(field)))
                .toArray(Field[]::new);
    }

    private static Stream<Field> staticFieldsAround(Class<?> type) {
        return Supertypes.of(type)
                .flatMap(own -> Stream.<Class<?>>iterate(own, Objects::nonNull, Class::getEnclosingClass))
                .distinct()
                .flatMap(Constants::staticFields)
                .filter(field ->
                        ClassInfo.isFinal(field) || field.getDeclaringClass().isAssignableFrom(type));
    }

    private static Stream<Field> staticFields(Class<?> owner) {
        try {
            return Arrays.stream(owner.getDeclaredFields())
                    .filter(field -> Modifier.isStatic(field.getModifiers()))
                    .filter(field -> !field.getType().isPrimitive() && field.trySetAccessible());
        } catch (LinkageError e) {
            return Stream.empty(); // a field's type belongs to an optional library that is absent
        }
    }
}
