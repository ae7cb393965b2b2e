package io.stampede.objects.key;

import io.stampede.objects.model.ClassInfo;
import io.stampede.objects.model.Sharing;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;

/** Which types can be keys, and which of their fields are their content. */
public final class KeyTypes {

    /**
     * A parameter declared as one of these types receives lambdas, which cannot be keys. A class that merely implements
     * one, as Spring Data's {@code Sort} does, can be a key.
     */
    private static final Pattern FUNCTION = Pattern.compile(
            "(java\\.util\\.function|kotlin\\.jvm\\.functions)\\..*|java\\.lang\\.Runnable|java\\.util\\.concurrent\\.Callable");

    /** The fields of these libraries' collections only store the elements. */
    private static final Pattern COLLECTION_LIBRARY = Pattern.compile(
            "(com\\.google|kotlinx?|scala|groovy|clojure|io\\.vavr|it\\.unimi|com\\.fasterxml|tools\\.jackson|org\\.(springframework"
                    + "|hibernate|apache\\.commons|eclipse\\.(collections|persistence)|bson|pcollections))\\..*");

    /** Protobuf adds fields with these names for its own use. They are left out of the key. */
    private static final Pattern LIBRARY_FIELD = Pattern.compile("memoized[A-Z].*|.*MemoizedSerializedSize");

    private static final Set<Class<?>> EMPTY_BASES = Set.of(Object.class, Record.class, Number.class);

    private static final ClassValue<List<Field>> FIELDS = ClassInfo.perClass(KeyTypes::findFields);

    private static final ClassValue<List<Field>> CONTAINER_FIELDS = ClassInfo.perClass(KeyTypes::findContainerFields);

    private static final ClassValue<Set<Field>> MARKED_TRANSIENT =
            ClassInfo.perClass(type -> ClassInfo.of(type).fields().stream()
                    .filter(field -> Arrays.stream(field.getAnnotations())
                            .anyMatch(each ->
                                    each.annotationType().getSimpleName().equals("Transient")))
                    .collect(Collectors.toUnmodifiableSet()));

    private KeyTypes() {}

    /**
     * The class that keeps every value of this type from being a key, such as {@code InputStream} in {@code
     * List<InputStream>}, or null if there is none.
     */
    public static @Nullable Class<?> unusablePart(ResolvableType type) {
        return unusablePart(type, 0);
    }

    private static @Nullable Class<?> unusablePart(ResolvableType type, int depth) {
        Class<?> raw = type.toClass();
        if (Sharing.hasNoContent(raw) || FUNCTION.matcher(raw.getName()).matches()) {
            return raw;
        }
        if (depth == 3 || raw == Class.class) {
            return null;
        }
        Stream<ResolvableType> parts = raw.isArray()
                ? Stream.of(type.getComponentType())
                : raw.isRecord()
                        ? Arrays.stream(raw.getRecordComponents())
                                .map(component -> ResolvableType.forType(component.getGenericType(), type))
                        : ClassInfo.isJdk(raw) ? Arrays.stream(type.getGenerics()) : Stream.empty();
        return parts.map(part -> unusablePart(part, depth + 1))
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(null);
    }

    /** Whether the field has the modifier, or an annotation such as JPA's or Spring Data's {@code @Transient}. */
    static boolean isTransient(Field field) {
        Set<Field> marked = MARKED_TRANSIENT.get(field.getDeclaringClass());
        return Modifier.isTransient(field.getModifiers()) || (!marked.isEmpty() && marked.contains(field));
    }

    /** The fields that the class of a collection, a map or an entry may have beside its elements. */
    static List<Field> containerFields(Class<?> type) {
        return CONTAINER_FIELDS.get(type);
    }

    private static List<Field> findContainerFields(Class<?> type) {
        List<Field> fields = new ArrayList<>();
        RememberedFields remembered = new RememberedFields(type);
        for (Class<?> owner = type;
                !ClassInfo.isJdk(owner)
                        && !COLLECTION_LIBRARY.matcher(owner.getName()).matches();
                owner = owner.getSuperclass()) {
            fields.addAll(declaredFields(type, owner, field -> !field.isSynthetic() && !remembered.contains(field)));
        }
        return List.copyOf(fields);
    }

    /** The fields that hold an object's content: by name within a class, and subclasses first. */
    static List<Field> fields(Class<?> type) {
        return FIELDS.get(type);
    }

    private static List<Field> findFields(Class<?> type) {
        if (ClassInfo.isLambda(type)) {
            throw new UnusableKeyException("a lambda");
        }
        if (ClassInfo.isProxy(type) || type.getName().contains("$$")) {
            throw new UnusableKeyException("a proxy, " + type.getName());
        }
        if (type == Object.class || Sharing.hasNoContent(type)) {
            throw new UnusableKeyException("a " + type.getName());
        }
        List<Field> fields = new ArrayList<>();
        RememberedFields remembered = new RememberedFields(type);
        for (Class<?> owner = type; !EMPTY_BASES.contains(owner); owner = owner.getSuperclass()) {
            fields.addAll(declaredFields(type, owner, field -> !remembered.contains(field)));
        }
        return List.copyOf(fields);
    }

    private static List<Field> declaredFields(Class<?> type, Class<?> owner, Predicate<Field> isContent) {
        if (ClassInfo.of(owner).kind() == ClassInfo.ClassKind.INCOMPLETE) {
            throw new UnusableKeyException("a " + type.getName() + ", which hides fields from reflection");
        }
        List<Field> own = ClassInfo.of(owner).dataFields().stream()
                .filter(field -> field.getDeclaringClass() == owner)
                .filter(field -> !LIBRARY_FIELD.matcher(field.getName()).matches())
                .filter(isContent)
                .sorted(Comparator.comparing(Field::getName))
                .toList();
        if (ClassInfo.isJdk(owner) || !own.stream().allMatch(Field::trySetAccessible)) {
            throw new UnusableKeyException("a " + type.getName() + ", whose content cannot be read");
        }
        return own;
    }

    /** Whether a key of the first types could equal one of the second. A list or array can stand for several arguments. */
    public static boolean canCoincide(List<Class<?>> first, List<Class<?>> second) {
        if (first.size() != second.size()) {
            return (first.size() == 1 && isSequence(first.get(0))) || (second.size() == 1 && isSequence(second.get(0)));
        }
        return IntStream.range(0, first.size()).allMatch(i -> {
            Class<?> one = ClassUtils.resolvePrimitiveIfNecessary(first.get(i));
            Class<?> other = ClassUtils.resolvePrimitiveIfNecessary(second.get(i));
            return one.isAssignableFrom(other)
                    || other.isAssignableFrom(one)
                    || (isWholeNumber(one) && isWholeNumber(other))
                    || (isSequence(one) && isSequence(other));
        });
    }

    private static boolean isWholeNumber(Class<?> type) {
        return Set.of(Long.class, Integer.class, Short.class, Byte.class, BigInteger.class)
                .contains(type);
    }

    private static boolean isSequence(Class<?> type) {
        return type.isArray() || (Collection.class.isAssignableFrom(type) && !Set.class.isAssignableFrom(type));
    }
}
