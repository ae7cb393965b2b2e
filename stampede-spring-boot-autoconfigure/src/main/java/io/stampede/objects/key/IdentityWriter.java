package io.stampede.objects.key;

import io.stampede.objects.model.LazyObjects.Unfetched;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.net.URI;
import java.net.URL;
import java.util.List;
import java.util.SortedMap;
import java.util.SortedSet;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/**
 * Writes only what a value has in common with all values that equal it, so that equal values give the same text on
 * every JVM. Where {@code equals} compares everything, that is the text that {@link KeyWriter} gives.
 */
final class IdentityWriter extends KeyWriter {

    private static final String ANYTHING = "?";

    private final boolean tellsEntitiesApart;
    private final boolean byAlternativeEquality;

    /**
     * Whether a part can be equal to others under two rules: a sorted collection by its elements or by its comparator,
     * and an object by its own {@code equals} or by one that it overrides. Each rule gives a text.
     */
    boolean metAlternativeEquality;

    /** Whether the value holds an entity. */
    boolean metEntity;

    /** Whether an equal value could be of another class or spelling, and so have other content. */
    boolean metOpenType;

    IdentityWriter(boolean tellsEntitiesApart, boolean byAlternativeEquality) {
        this.byAlternativeEquality = byAlternativeEquality;
        this.tellsEntitiesApart = tellsEntitiesApart;
    }

    @Override
    String text(@Nullable Object value) {
        // Parts of these are compared without regard to case, and a URL's host by the address that it resolves to.
        if (value instanceof URI || value instanceof URL) {
            metOpenType = true;
            return value instanceof URL url
                    ? "URL(" + Quotes.quote(url.getFile()) + ")"
                    : "URI(" + Quotes.quote(withoutCase(value.toString())) + ")";
        }
        return super.text(value);
    }

    @Override
    String unfetched(Unfetched unfetched) {
        Class<?> type = unfetched.entity();
        EntityType entity = type == null ? null : EntityType.of(type);
        if (type == null || entity == null) {
            throw new UnusableKeyException("an unfetched collection");
        }
        metEntity = true;
        return tellsEntitiesApart ? byId(entity, type, unfetched.id()) : ANYTHING;
    }

    /** Equal entities could close their cycles at different places. */
    @Override
    String backReference(Object value, @Nullable EntityType entity) {
        return super.backReference(value, null);
    }

    @Override
    String entity(Object value, EntityType entity) {
        metEntity = true;
        if (!tellsEntitiesApart) {
            return ANYTHING;
        }
        Field id = entity.id();
        return id != null && entity.isEqualById(entity.root())
                ? byId(entity, value.getClass(), ReflectionUtils.getField(id, value))
                : object(value);
    }

    private String byId(EntityType entity, Class<?> type, @Nullable Object id) {
        if (!entity.isEqualById(entity.root()) || !entity.isEqualById(type)) {
            throw new UnusableKeyException("the id of an entity that is not equal by id");
        }
        return reference(entity.root().getName(), id);
    }

    /** A collection equals any other with the same elements, unless its own {@code equals} compares fields. */
    @Override
    String container(Object value) {
        metOpenType = true;
        if ((value instanceof SortedSet<?> set && set.comparator() != null)
                || (value instanceof SortedMap<?, ?> map && map.comparator() != null)) {
            metAlternativeEquality = true;
            if (byAlternativeEquality) {
                return ANYTHING;
            }
        }
        List<Field> own = KeyTypes.containerFields(value.getClass());
        return own.isEmpty() || Equality.of(value.getClass()).matches().isEmpty()
                ? elements(value)
                : compared(value, own);
    }

    @Override
    String object(Object value) {
        Class<?> type = value.getClass();
        if (Equality.of(type).byContent()) {
            return super.object(value);
        }
        metOpenType |= !Modifier.isFinal(type.getModifiers());
        return compared(value, KeyTypes.fields(type));
    }

    /** The text is named after the class that declares the fields, since instances of its subclasses may be equal. */
    private String compared(Object value, List<Field> all) {
        Equality overridden = Equality.overriddenBy(value.getClass());
        metAlternativeEquality |= overridden != null;
        Equality equality = byAlternativeEquality && overridden != null ? overridden : Equality.of(value.getClass());
        List<Field> fields = all.stream()
                .filter(field -> equality.compares(field) || equality.comparesIgnoringCase(field))
                .toList();
        if (fields.isEmpty()) {
            return ANYTHING;
        }
        List<String> texts = fields.stream()
                .map(field -> {
                    Object held = ReflectionUtils.getField(field, value);
                    boolean folded = !equality.compares(field) && held != null;
                    return field(field, text(folded ? withoutCase(String.valueOf(held)) : held));
                })
                .toList();
        return fields.get(0).getDeclaringClass().getName() + "{" + String.join(",", texts) + "}";
    }

    /** Two strings give the same result if {@link String#equalsIgnoreCase} holds. */
    private static String withoutCase(String text) {
        StringBuilder folded = new StringBuilder();
        text.codePoints().forEach(c -> folded.appendCodePoint(Character.toLowerCase(Character.toUpperCase(c))));
        return folded.toString();
    }
}
