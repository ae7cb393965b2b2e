package io.stampede.objects.key;

import io.stampede.objects.model.JdkValue;
import io.stampede.objects.model.KnownField;
import io.stampede.objects.model.LazyObjects;
import io.stampede.objects.model.LazyObjects.Unfetched;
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
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/** Writes a value's content as text. No application code is asked for a {@code toString} or {@code hashCode}. */
sealed class KeyWriter permits IdentityWriter {

    static final int DEEPEST = 32;
    static final int LARGEST = 1_000_000;

    /** The texts of fields that hold nothing, and so no secret. */
    private static final Set<String> BLANK = Set.of("null", "0", "false", "\"\"", "[]", "Set[]", "{}");

    private final Set<Object> enclosing = Collections.newSetFromMap(new IdentityHashMap<>(8));
    private long size;
    private int enclosingEntities;
    private boolean holdsSecret;

    /** The key of a text that this writer has written. It is a digest if a transient field is part of the text. */
    final Object keyOf(String text) {
        return holdsSecret ? Keys.digested(text) : Keys.unscoped(text);
    }

    String text(@Nullable Object given) {
        String leaf = leaf(given);
        spend(leaf == null ? 2 : leaf.length() + 1);
        if (leaf != null || given == null) {
            return String.valueOf(leaf);
        }
        Object value = LazyObjects.unwrap(given);
        if (value instanceof Unfetched unfetched) {
            return unfetched(identified(unfetched, given));
        }
        EntityType entity = EntityType.of(value.getClass());
        if (!enclosing.add(value)) {
            return backReference(value, entity);
        }
        if (enclosing.size() > DEEPEST) {
            throw new UnusableKeyException("objects nested more than " + DEEPEST + " deep");
        }
        String text = entity != null ? entity(value, entity) : composite(value);
        enclosing.remove(value);
        return text;
    }

    /** Adds the id that an enhanced entity has in its own field. What has no id cannot be a key. */
    private static Unfetched identified(Unfetched unfetched, Object given) {
        Class<?> type = unfetched.entity();
        EntityType entity = type == null ? null : EntityType.of(type);
        Field idField = entity != null && given.getClass() == type ? entity.id() : null;
        Object id = idField == null ? unfetched.id() : ReflectionUtils.getField(idField, given);
        if (id == null || (type != null && entity == null)) {
            throw new UnusableKeyException(
                    type == null ? "an unfetched collection that has been changed" : "a lazy " + type.getName());
        }
        return new Unfetched(type, unfetched.name(), id);
    }

    /** Relations often lead back to the entity that is being written, whose id then says which one is meant. */
    String backReference(Object value, @Nullable EntityType entity) {
        Field idField = entity == null ? null : entity.id();
        Object id = idField == null ? null : ReflectionUtils.getField(idField, value);
        if (id == null) {
            throw new UnusableKeyException("a " + value.getClass().getName() + " that contains itself");
        }
        return "Enclosing(" + reference(value.getClass().getName(), id) + ")";
    }

    String unfetched(Unfetched unfetched) {
        if (unfetched.entity() == null && enclosingEntities == 0) {
            throw new UnusableKeyException("an unfetched collection, " + unfetched.name());
        }
        return reference(unfetched.name(), unfetched.id());
    }

    final String reference(String name, @Nullable Object id) {
        return name + "(" + text(id) + ")";
    }

    String entity(Object value, EntityType entity) {
        enclosingEntities++;
        String text = object(value);
        enclosingEntities--;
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
        JdkValue<?> row = JdkValue.of(value.getClass());
        String content = row.keyContent(value);
        return content == null ? null : row.keyName(value) + "(" + Quotes.quote(content) + ")";
    }

    private String composite(Object value) {
        if (value.getClass().isArray()) {
            return list(() -> IntStream.range(0, Array.getLength(value))
                    .mapToObj(i -> Array.get(value, i))
                    .iterator());
        }
        if (value instanceof Collection || value instanceof Map || value instanceof Map.Entry) {
            return container(value);
        }
        if (value instanceof Optional<?> optional) {
            return "Optional(" + text(optional.orElse(null)) + ")";
        }
        return KnownField.SIMPLE_KEY_ARGUMENTS.isDeclaredBy(value.getClass()) ? arguments(value) : object(value);
    }

    /** Writes the elements, after any fields that the class adds to them. A field that only holds them adds nothing. */
    String container(Object value) {
        String elements = elements(value);
        List<String> fields = new ArrayList<>();
        for (Field field : KeyTypes.containerFields(value.getClass())) {
            Object held = ReflectionUtils.getField(field, value);
            boolean isHalf = value instanceof Map.Entry<?, ?> entry
                    && ((field.getName().equals("key") && Objects.equals(held, entry.getKey()))
                            || (field.getName().equals("value") && Objects.equals(held, entry.getValue())));
            String text = isHalf ? elements : text(held);
            if (!text.equals(elements)) {
                fields.add(field(field, text));
            }
        }
        return fields.isEmpty()
                ? elements
                : value.getClass().getName() + "{" + String.join(",", fields) + "}" + elements;
    }

    final String elements(Object container) {
        if (container instanceof Set<?> set) {
            return "Set[" + sorted(texts(set)) + "]";
        }
        if (container instanceof Collection<?> collection) {
            return list(collection);
        }
        if (container instanceof Map<?, ?> map) {
            List<String> entries = new ArrayList<>();
            map.forEach((key, mapped) -> entries.add(text(key) + ":" + text(mapped)));
            return "{" + sorted(entries) + "}";
        }
        Map.Entry<?, ?> entry = (Map.Entry<?, ?>) container;
        return "Entry(" + text(entry.getKey()) + "," + text(entry.getValue()) + ")";
    }

    /** Writes Spring's {@code SimpleKey} as the arguments in it, so that it equals our key for the same call. */
    private String arguments(Object simpleKey) {
        KnownField field = KnownField.SIMPLE_KEY_ARGUMENTS;
        if (!field.isReadable() || !(field.read(simpleKey) instanceof Object[] arguments)) {
            throw new UnusableKeyException("this version of Spring's SimpleKey");
        }
        return text(arguments.length == 1 ? arguments[0] : arguments);
    }

    String object(Object value) {
        List<String> fields = new ArrayList<>();
        for (Field field : KeyTypes.fields(value.getClass())) {
            fields.add(field(field, text(ReflectionUtils.getField(field, value))));
        }
        return value.getClass().getName() + "{" + String.join(",", fields) + "}";
    }

    final String field(Field field, String text) {
        holdsSecret |= KeyTypes.isTransient(field) && !BLANK.contains(text);
        return field.getName() + "=" + text;
    }

    private String list(Iterable<?> elements) {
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
