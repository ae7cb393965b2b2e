package io.stampede.codec;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * The instances that a class keeps in static fields, such as {@code Status.BLOCKED}. Reading makes a new object, so a
 * constant can be stored only if its {@code equals} accepts a copy.
 */
final class Constants {

    private final Class<?> type;
    private final List<Field> holders;
    private final List<StoredField> storedFields;
    private final boolean equalsAcceptsCopies;

    Constants(Class<?> type, List<Field> holders, List<StoredField> storedFields) {
        this.type = type;
        this.holders = holders;
        this.storedFields = storedFields;
        this.equalsAcceptsCopies = hasOwnEquals(type) || (storedFields.isEmpty() && singletonField(type) != null);
    }

    static boolean hasOwnEquals(Class<?> type) {
        return type.isInterface()
                || ClassUtils.getMethod(type, "equals", Object.class).getDeclaringClass() != Object.class;
    }

    /** The static fields of the class and its supertypes that could hold an instance of it. */
    static List<Field> fieldsFor(Class<?> type) {
        List<Field> fields = new ArrayList<>();
        collect(type, type, fields);
        return List.copyOf(fields);
    }

    private static void collect(@Nullable Class<?> owner, Class<?> type, List<Field> fields) {
        if (owner == null || Fields.isJdk(owner)) {
            return;
        }
        for (Field field : owner.getDeclaredFields()) {
            if (Modifier.isStatic(field.getModifiers())
                    && field.getType().isAssignableFrom(type)
                    && field.trySetAccessible()) {
                fields.add(field);
            }
        }
        collect(owner.getSuperclass(), type, fields);
        for (Class<?> parent : owner.getInterfaces()) {
            collect(parent, type, fields);
        }
    }

    /** Where a class without state, such as a Kotlin {@code object}, keeps its one instance. */
    static @Nullable Field singletonField(Class<?> type) {
        List<Field> constants = Arrays.stream(type.getDeclaredFields())
                .filter(field -> Modifier.isStatic(field.getModifiers()) && Modifier.isFinal(field.getModifiers()))
                .filter(field -> field.getType() == type && field.trySetAccessible())
                .toList();
        return constants.size() == 1 ? constants.get(0) : null;
    }

    boolean exist() {
        return !holders.isEmpty();
    }

    @SuppressWarnings("ReferenceEquality") // a constant is that very object
    void requireNotOne(Object value) {
        for (Field holder : holders) {
            if (!equalsAcceptsCopies && ReflectionUtils.getField(holder, null) == value) {
                throw refused(holder);
            }
        }
    }

    /**
     * Stored bytes do not tell whether they were written from a constant. So an object that was read is refused if it
     * looks like a constant, and that constant does not equal it.
     */
    void requireNoUnequalCopy(Object read) {
        for (Field holder : holders) {
            Object constant = Modifier.isFinal(holder.getModifiers()) ? ReflectionUtils.getField(holder, null) : null;
            if (constant != null
                    && constant.getClass() == type
                    && looksLike(constant, read)
                    && !constant.equals(read)) {
                throw refused(holder);
            }
        }
    }

    private boolean looksLike(Object constant, Object read) {
        for (StoredField stored : storedFields) {
            if (differ(stored.get(constant), stored.get(read), 0)) {
                return false;
            }
        }
        return true;
    }

    /** True only if the second certainly is no copy of the first. */
    private static boolean differ(@Nullable Object original, @Nullable Object copy, int depth) {
        if (original == null || copy == null) {
            return (original == null) != (copy == null);
        }
        if (original instanceof Collection<?> || original instanceof Map<?, ?>) {
            return !(copy instanceof Collection<?> || copy instanceof Map<?, ?>)
                    || Contents.size(original) != Contents.size(copy);
        }
        TypeCodec codec = TypeCodecs.of(copy.getClass());
        if (codec.identity() == TypeCodec.Identity.NONE) {
            return !original.equals(copy);
        }
        List<StoredField> parts = codec instanceof RecordCodec record
                ? record.storedFields()
                : codec instanceof ObjectCodec object ? object.storedFields() : List.of();
        return original.getClass() != copy.getClass()
                || (depth < 2
                        && parts.stream().anyMatch(part -> differ(part.get(original), part.get(copy), depth + 1)));
    }

    private UnsupportedValueException refused(Field holder) {
        return new UnsupportedValueException(
                "a copy of the constant " + holder.getDeclaringClass().getName() + "." + holder.getName()
                        + " would not equal it. Make its class an enum, or give it an equals method");
    }
}
