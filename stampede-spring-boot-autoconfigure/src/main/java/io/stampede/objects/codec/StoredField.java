package io.stampede.objects.codec;

import io.stampede.objects.model.ClassInfo;
import io.stampede.objects.model.Constants;
import io.stampede.objects.model.Instantiator;
import io.stampede.objects.model.LazyObjects;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** One stored field. Whatever the bytes try to put in it is checked against its type. */
final class StoredField {

    /**
     * Numbers, strings and the like are stored first. An entity in a cycle of references then already has its id when a
     * set asks for its hash code. The sort is stable: a field comes before one of the same name in a superclass.
     */
    private static final Comparator<Field> ORDER =
            Comparator.comparing((Field field) -> !isPlain(field.getType())).thenComparing(Field::getName);

    private final Field field;
    private final Class<?> boxedType;
    private final @Nullable TypeCodec primitive;

    /**
     * Even a transient field that only remembers a result must be unset. Nothing tells it from a password, and leaving it
     * out could make a hit differ from the miss.
     */
    private final boolean mustBeUnset;

    /** Made on first use, because a record's fields cannot be written. Threads that race make equal ones. */
    private @Nullable BiConsumer<Object, @Nullable Object> writer;

    private StoredField(Field field) {
        if (!field.trySetAccessible()) {
            throw new UnsupportedValueException("its module does not open "
                            + field.getDeclaringClass().getName())
                    .at(field);
        }
        Class<?> type = field.getType();
        this.field = field;
        boxedType = ClassUtils.resolvePrimitiveIfNecessary(type);
        primitive = type.isPrimitive() ? TypeCodecs.of(boxedType) : null;
        mustBeUnset = Modifier.isTransient(field.getModifiers()) && !ClassRules.isKnownValue(field.getDeclaringClass());
    }

    static List<StoredField> allOf(Class<?> type) {
        return inOrder(type).stream().map(StoredField::new).toList();
    }

    /** The fields in the order in which they are stored. A record's are in the order of its components. */
    static List<Field> inOrder(Class<?> type) {
        List<Field> fields = ClassInfo.of(type).dataFields();
        return type.isRecord() ? fields : fields.stream().sorted(ORDER).toList();
    }

    private static boolean isPlain(Class<?> type) {
        return type.isPrimitive()
                || type.isEnum()
                || type == String.class
                || type == UUID.class
                || Number.class.isAssignableFrom(type);
    }

    Field field() {
        return field;
    }

    @Nullable
    Object get(Object owner) {
        return ReflectionUtils.getField(field, owner);
    }

    void set(Object owner, @Nullable Object value) {
        if (value == null ? primitive != null : !boxedType.isInstance(value)) {
            String found = value == null ? "null" : "a " + value.getClass().getName();
            throw new UnsupportedValueException("it reads as " + found + ", which the field cannot hold").at(field);
        }
        BiConsumer<Object, @Nullable Object> known = writer;
        if (known == null) {
            known = Instantiator.writer(field);
            writer = known;
        }
        known.accept(owner, value);
    }

    void write(GraphWriter out, Object owner) {
        try {
            Object value = get(owner);
            requireStorable(owner, value);
            if (primitive != null && value != null) {
                primitive.write(out, value);
            } else {
                out.write(value);
            }
        } catch (UnsupportedValueException e) {
            throw e.at(field);
        }
    }

    private void requireStorable(Object owner, @Nullable Object value) {
        if (mustBeUnset && !Objects.equals(value, ClassInfo.unsetValue(field))) {
            throw new UnsupportedValueException("the field is transient and is set, so it must not reach Redis");
        }
        if (LazyObjects.isUnfetched(owner, field)) {
            throw GraphWriter.unfetched("attribute");
        }
        // A marker such as UNSET = new Object() has no class of its own in which to be found.
        Field marker = value != null && value.getClass() == Object.class
                ? Constants.holderOf(value, Constants.declaredBy(owner.getClass()))
                : null;
        if (marker != null) {
            throw GraphWriter.unequalCopy(marker);
        }
    }

    @Nullable
    Object read(GraphReader in) {
        try {
            return primitive != null ? primitive.read(in) : in.read();
        } catch (UnsupportedValueException e) {
            throw e.at(field);
        }
    }
}
