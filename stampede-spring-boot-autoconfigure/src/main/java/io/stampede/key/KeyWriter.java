package io.stampede.key;

import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Collection;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.interceptor.SimpleKey;
import org.springframework.util.ReflectionUtils;

/** Writes a value's content as text. No application code is asked for a {@code toString} or {@code hashCode}. */
final class KeyWriter {

    static final int DEEPEST = 32;
    static final int LARGEST = 1_000_000;

    private final Set<Object> enclosing = Collections.newSetFromMap(new IdentityHashMap<>(8));
    private long size;

    private KeyWriter() {}

    static String write(@Nullable Object value) {
        return new KeyWriter().text(value);
    }

    private String text(@Nullable Object value) {
        String leaf = leaf(value);
        spend(leaf == null ? 2 : leaf.length() + 1);
        if (leaf != null || value == null) {
            return String.valueOf(leaf);
        }
        if (!enclosing.add(value)) {
            throw new UnusableKeyException("a " + value.getClass().getName() + " that contains itself");
        }
        if (enclosing.size() > DEEPEST) {
            throw new UnusableKeyException("objects nested more than " + DEEPEST + " deep");
        }
        String text = composite(value);
        enclosing.remove(value);
        return text;
    }

    private void spend(long characters) {
        size += characters;
        if (size > LARGEST) {
            throw tooLarge();
        }
    }

    private static UnusableKeyException tooLarge() {
        return new UnusableKeyException("more than " + LARGEST + " characters of content");
    }

    /** The text of a value that has no parts, or null if it has some. */
    static @Nullable String leaf(@Nullable Object value) {
        if (value == null) {
            return "null";
        }
        if (value instanceof String || value instanceof StringBuilder || value instanceof StringBuffer) {
            CharSequence text = (CharSequence) value;
            if (text.length() > LARGEST) {
                throw tooLarge();
            }
            return Quotes.quote(text);
        }
        if (value instanceof Long
                || value instanceof Integer
                || value instanceof Short
                || value instanceof Byte
                || value instanceof BigInteger
                || value instanceof Boolean) {
            return value.toString();
        }
        if (value instanceof Enum<?> constant) {
            return constant.getDeclaringClass().getName() + "." + constant.name();
        }
        if (value instanceof byte[] bytes) {
            if (bytes.length > LARGEST) {
                throw tooLarge();
            }
            return "bytes(" + Quotes.quote(Base64.getEncoder().encodeToString(bytes)) + ")";
        }
        return JdkValues.text(value);
    }

    private String composite(Object value) {
        KeyTypes.requireLoaded(value);
        if (value.getClass().isArray()) {
            return elements(() -> IntStream.range(0, Array.getLength(value))
                    .mapToObj(i -> Array.get(value, i))
                    .iterator());
        }
        if (value instanceof Set<?> set) {
            return "Set[" + sorted(texts(set)) + "]";
        }
        if (value instanceof Collection<?> collection) {
            return elements(collection);
        }
        if (value instanceof Map<?, ?> map) {
            List<String> entries = new ArrayList<>();
            map.forEach((key, mapped) -> entries.add(text(key) + ":" + text(mapped)));
            return "{" + sorted(entries) + "}";
        }
        if (value instanceof Optional<?> optional) {
            return "Optional(" + text(optional.orElse(null)) + ")";
        }
        if (value instanceof Map.Entry<?, ?> entry) {
            return "Entry(" + text(entry.getKey()) + "," + text(entry.getValue()) + ")";
        }
        return value.getClass() == SimpleKey.class ? arguments(value) : fields(value);
    }

    /** Writes Spring's {@code SimpleKey} as the arguments in it, so that it equals our key for the same call. */
    private String arguments(Object simpleKey) {
        Field field = KeyTypes.fields(SimpleKey.class).stream()
                .filter(candidate -> candidate.getType() == Object[].class)
                .findFirst()
                .orElseThrow();
        Object arguments = ReflectionUtils.getField(field, simpleKey);
        return text(arguments instanceof Object[] array && array.length == 1 ? array[0] : arguments);
    }

    private String fields(Object value) {
        List<String> fields = new ArrayList<>();
        for (Field field : KeyTypes.fields(value.getClass())) {
            fields.add(field.getName() + "=" + text(ReflectionUtils.getField(field, value)));
        }
        return value.getClass().getName() + "{" + String.join(",", fields) + "}";
    }

    private String elements(Iterable<?> elements) {
        return "[" + String.join(",", texts(elements)) + "]";
    }

    private List<String> texts(Iterable<?> elements) {
        List<String> texts = new ArrayList<>();
        for (Object element : elements) {
            texts.add(text(element));
        }
        return texts;
    }

    private static String sorted(List<String> texts) {
        Collections.sort(texts);
        return String.join(",", texts);
    }
}
