package io.stampede.objects.key;

import io.stampede.objects.model.ClassInfo;
import io.stampede.objects.model.KnownField;
import io.stampede.objects.model.LazyObjects;
import java.lang.reflect.Field;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/**
 * A shortcut for the commonest keys with several parts: arguments, the JDK's lists, records and plain objects, also inside
 * each other. It gives the key that {@link KeyWriter}'s text would give, and writes that text only if the key is its
 * digest. Whatever needs a rule of its own is left to the writer, such as a set, an entity, a secret or a cycle.
 */
final class FlatKeys {

    /** This and {@link #DEEPEST} are far below the writer's limits, so the shortcut takes nothing that it refuses. */
    static final int LONGEST_TEXT = 20_000;

    private static final int DEEPEST = 6;

    /** The key of a longer list is nearly always a digest, and the writer joins the text for that just as quickly. */
    private static final int MOST_ELEMENTS = 32;

    private static final String[] LIST = {"[", ",", "]"};
    private static final String[] ALONE = {"", ""};
    private static final TextKey EMPTY_LIST = new TextKey("[]");

    private static final ClassValue<Shape> SHAPES = ClassInfo.perClass(Shape::new);

    private FlatKeys() {}

    /** The value's key, or null if the shortcut does not apply to it. */
    static @Nullable Object of(@Nullable Object value) {
        if (value == null) {
            return null;
        }
        TextKey key = value instanceof Enum<?>
                ? TextKey.of(ALONE, new Object[] {value}, 0)
                : value instanceof Object[] array
                        ? ofArray(array, 0)
                        : SHAPES.get(value.getClass()).keyOf(value, 0);
        return key == null || key.length() <= Keys.LONGEST_TEXT ? key : Keys.digested(key.toString());
    }

    /** Like {@link #of}, for a value inside so many objects. Its text may be too long for a finished key. */
    static @Nullable TextKey ofPart(Object value, int depth) {
        if (depth >= DEEPEST) {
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
        return leaf == null ? null : new TextKey(leaf);
    }

    private static @Nullable TextKey ofArray(Object[] array, int depth) {
        return array.length > MOST_ELEMENTS
                ? null
                : ofElements(Arrays.copyOf(array, array.length, Object[].class), depth);
    }

    /** A wrapper may be around a list whose {@code toArray} gives an array of a narrower type. */
    private static @Nullable TextKey ofList(List<?> list, int depth) {
        if (list.size() > MOST_ELEMENTS) {
            return null;
        }
        Object[] elements = list.toArray();
        return elements.getClass() == Object[].class ? ofElements(elements, depth) : ofArray(elements, depth);
    }

    private static @Nullable TextKey ofElements(@Nullable Object[] elements, int depth) {
        return elements.length == 0 ? EMPTY_LIST : TextKey.of(LIST, elements, depth + 1);
    }

    /** How the objects of one class are taken apart. */
    private static final class Shape {

        private final boolean isList;
        private final boolean mayBeLazy;

        /** Empty unless the class's objects are written as their fields. */
        private final Field[] fields;

        private final String[] literals;

        Shape(Class<?> type) {
            isList = ClassInfo.isJdk(type) && List.class.isAssignableFrom(type);
            mayBeLazy = !type.isRecord();
            fields = plainFields(type).toArray(Field[]::new);
            literals = new String[fields.length + 1];
            for (int i = 0; i < fields.length; i++) {
                literals[i] = (i == 0 ? type.getName() + "{" : ",") + fields[i].getName() + "=";
            }
            literals[fields.length] = "}";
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
            return TextKey.of(literals, values, depth + 1);
        }
    }
}
