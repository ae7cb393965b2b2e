package io.stampede.objects.key;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.stampede.objects.model.ClassInfo;
import io.stampede.objects.model.KnownField;
import io.stampede.objects.model.LazyObjects;
import java.lang.reflect.Field;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/**
 * A shortcut for the commonest keys with several parts: arguments, the JDK's lists, records and plain objects, also inside
 * each other. It gives the key that {@link KeyWriter}'s text would give, and writes that text only the first time that the
 * key may be its digest. Whatever needs a rule of its own is left to the writer, such as a set, an entity, a secret or a cycle.
 */
final class FlatKeys {

    /** This and {@link #DEEPEST} are far below the writer's limits, so the shortcut takes nothing that it refuses. */
    static final int LONGEST_TEXT = 400_000;

    private static final int DEEPEST = 6;

    /** Any other name could be taken for a word of a {@link TextKey}. Kotlin allows even commas in names. */
    private static final Pattern PLAIN_NAME = Pattern.compile("[\\p{L}_$][\\p{L}\\d_$.-]*");

    private static final String[] LIST = {"[", ",", "]"};
    private static final String[] ALONE = {"", ""};
    private static final TextKey EMPTY_LIST = TextKey.of("[]");

    private static final ClassValue<Shape> SHAPES = ClassInfo.perClass(Shape::new);

    /**
     * The finished keys of long texts, so that a hit need not join and digest its text again. Each is remembered for as long
     * as a cache holds it. A character takes about three bytes here, so the limit is about 1% of the heap.
     */
    private static final Cache<TextKey, Object> FINISHED = Caffeine.newBuilder()
            .weakValues()
            .maximumWeight(Runtime.getRuntime().maxMemory() / 256)
            .<TextKey, Object>weigher((text, key) -> text.maxLength())
            .executor(Runnable::run)
            .build();

    private FlatKeys() {}

    /** The value's key, or null if the shortcut does not apply to it. */
    static @Nullable Object of(@Nullable Object value) {
        if (value == null) {
            return null;
        }
        TextKey key = value instanceof Enum<?> || (value instanceof String text && text.length() > Keys.LONGEST_TEXT)
                ? TextKey.of(ALONE, 0, new Object[] {value}, 0)
                : value instanceof Object[] array
                        ? ofArray(array, 0)
                        : SHAPES.get(value.getClass()).keyOf(value, 0);
        return key == null || key.maxLength() <= Keys.LONGEST_TEXT
                ? key
                : FINISHED.get(key, pieces -> Keys.unscoped(pieces.toString()));
    }

    /** The length of a constant's text, or 0 if the shortcut does not apply to its enum. */
    @SuppressWarnings("GetClassOnEnum") // A body's class has its enum's shape, and getDeclaringClass is slower.
    static int lengthOf(Enum<?> constant) {
        int lengthOfType = SHAPES.get(constant.getClass()).lengthOfEnumType;
        return lengthOfType == 0 ? 0 : lengthOfType + 1 + constant.name().length();
    }

    /** Like {@link #of}, for a value inside so many objects. Its text may be too long for a finished key. */
    static @Nullable TextKey ofPart(Object value, int depth) {
        if (depth >= DEEPEST || value instanceof Enum<?>) {
            return null;
        }
        if (value instanceof Object[] array) {
            return ofArray(array, depth);
        }
        Shape shape = SHAPES.get(value.getClass());
        if (shape.hasParts()) {
            return shape.keyOf(value, depth);
        }
        String leaf = KeyWriter.leaf(value);
        return leaf == null ? null : TextKey.of(leaf);
    }

    private static @Nullable TextKey ofArray(Object[] array, int depth) {
        return array.length > LONGEST_TEXT
                ? null
                : ofElements(Arrays.copyOf(array, array.length, Object[].class), depth);
    }

    /** A wrapper may be around a list whose {@code toArray} gives an array of a narrower type. */
    private static @Nullable TextKey ofList(List<?> list, int depth) {
        if (list.size() > LONGEST_TEXT) {
            return null;
        }
        Object[] elements = list.toArray();
        return elements.getClass() == Object[].class ? ofElements(elements, depth) : ofArray(elements, depth);
    }

    private static @Nullable TextKey ofElements(@Nullable Object[] elements, int depth) {
        return elements.length == 0 ? EMPTY_LIST : TextKey.of(LIST, elements.length + 1, elements, depth + 1);
    }

    /** How the objects of one class are taken apart. */
    private static final class Shape {

        private final boolean isList;
        private final boolean mayBeLazy;

        /** The length of an enum's name. It is 0 for other classes, and unless all names are plain. */
        private final int lengthOfEnumType;

        /** Empty unless the class's objects are written as their fields. */
        private final Field[] fields;

        private final String[] literals;
        private final int literalsLength;

        Shape(Class<?> given) {
            // A constant with a body has a class of its own.
            Class<?> type =
                    given.getSuperclass() != null && given.getSuperclass().isEnum() ? given.getSuperclass() : given;
            isList = ClassInfo.isJdk(type) && List.class.isAssignableFrom(type);
            mayBeLazy = !type.isRecord();
            List<Field> named = type.isEnum() ? List.of(type.getFields()) : plainFields(type);
            boolean hasPlainNames = Stream.concat(
                            Stream.of(type.getName()), named.stream().map(Field::getName))
                    .allMatch(PLAIN_NAME.asMatchPredicate());
            lengthOfEnumType = hasPlainNames && type.isEnum() ? type.getName().length() : 0;
            fields = hasPlainNames && !type.isEnum() ? named.toArray(Field[]::new) : new Field[0];
            literals = new String[fields.length + 1];
            for (int i = 0; i < fields.length; i++) {
                literals[i] = (i == 0 ? type.getName() + "{" : ",") + fields[i].getName() + "=";
            }
            literals[fields.length] = "}";
            literalsLength = String.join("", literals).length();
        }

        private static List<Field> plainFields(Class<?> type) {
            if (ClassInfo.isJdk(type)
                    || ClassInfo.hasElements(type)
                    || KnownField.SIMPLE_KEY_ARGUMENTS.isDeclaredBy(type)
                    || EntityType.of(type) != null) {
                return List.of();
            }
            try {
                List<Field> all = KeyTypes.fields(type);
                return all.stream().anyMatch(KeyTypes::isTransient) ? List.of() : all;
            } catch (UnusableKeyException forWriterToJudge) {
                return List.of();
            }
        }

        boolean hasParts() {
            return isList || fields.length > 0;
        }

        @Nullable
        @SuppressWarnings("ReferenceEquality") // unwrap returns its argument if that is nothing lazy
        TextKey keyOf(Object value, int depth) {
            if (isList) {
                return ofList((List<?>) value, depth);
            }
            if (fields.length == 0 || (mayBeLazy && LazyObjects.unwrap(value) != value)) {
                return null;
            }
            @Nullable Object[] values = new Object[fields.length];
            for (int i = 0; i < values.length; i++) {
                values[i] = ReflectionUtils.getField(fields[i], value);
            }
            return TextKey.of(literals, literalsLength, values, depth + 1);
        }
    }
}
