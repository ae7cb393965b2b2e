package io.stampede.objects.key;

import io.stampede.objects.model.ClassInfo;
import java.lang.reflect.Field;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/**
 * A shortcut for the commonest keys with several parts: a few arguments, or a record, made of numbers, strings and the
 * like. It gives the key that {@link KeyWriter}'s text would give, without writing that text.
 */
final class FlatKeys {

    private static final int MOST_ARGUMENTS = 8;

    /** The literals of a list, by its number of elements. */
    private static final String[][] LISTS = IntStream.rangeClosed(0, MOST_ARGUMENTS)
            .mapToObj(size -> literals("[", new String[size], "]"))
            .toArray(String[][]::new);

    private static final ClassValue<RecordLayout> RECORDS = ClassInfo.perClass(RecordLayout::new);

    private FlatKeys() {}

    /** The value's key, or null if the shortcut does not apply to it. */
    static @Nullable TextKey of(@Nullable Object value) {
        if (value instanceof Object[] array && array.length <= MOST_ARGUMENTS) {
            return TextKey.of(LISTS[array.length], Arrays.copyOf(array, array.length, Object[].class));
        }
        return value instanceof Record ? RECORDS.get(value.getClass()).keyOf(value) : null;
    }

    private static String[] literals(String opening, @Nullable String[] names, String closing) {
        String[] literals = new String[names.length + 1];
        for (int i = 0; i < names.length; i++) {
            literals[i] = (i == 0 ? opening : ",") + (names[i] == null ? "" : names[i] + "=");
        }
        literals[names.length] = names.length == 0 ? opening + closing : closing;
        return literals;
    }

    private static final class RecordLayout {

        private final Field[] fields;
        private final String[] literals;

        RecordLayout(Class<?> type) {
            fields = ClassInfo.hasElements(type)
                            || ClassInfo.isJdk(type)
                            || KeyTypes.fields(type).stream().anyMatch(KeyTypes::isTransient)
                    ? new Field[0]
                    : KeyTypes.fields(type).toArray(Field[]::new);
            literals = literals(
                    type.getName() + "{",
                    Arrays.stream(fields).map(Field::getName).toArray(String[]::new),
                    "}");
        }

        @Nullable
        TextKey keyOf(Object record) {
            if (fields.length == 0) {
                return null;
            }
            @Nullable Object[] values = new Object[fields.length];
            for (int i = 0; i < values.length; i++) {
                values[i] = ReflectionUtils.getField(fields[i], record);
            }
            return TextKey.of(literals, values);
        }
    }
}
