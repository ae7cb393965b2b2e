package io.stampede.codec;

import io.stampede.model.Supertypes;
import java.io.Externalizable;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.annotation.MergedAnnotations.SearchStrategy;

/**
 * Refuses the records and plain objects that could be stored field by field, but must not be: the copy would reveal
 * something that the class keeps to itself, or would not behave as the original does.
 */
final class ClassRules {

    /**
     * Library classes that are known to come back right from their fields. Their transient fields hold their contents,
     * or what they have computed from them, and their serialization methods only choose a form for those contents.
     */
    private static final Pattern KNOWN_VALUES = Pattern.compile(String.join(
            "|",
            "org\\.springframework\\.util\\.(MimeType|UnmodifiableMultiValueMap)",
            "com\\.google\\.protobuf\\..*",
            "(com\\.fasterxml|tools)\\.jackson\\.databind\\.node\\..*",
            "org\\.joda\\.money\\..*"));

    private static final Pattern LIVE_TYPES = Pattern.compile(String.join(
            "|",
            "org\\.springframework\\.beans\\.factory\\.(Aware|BeanFactory|DisposableBean|InitializingBean)",
            "org\\.springframework\\.context\\.Lifecycle",
            "java\\.util\\.concurrent\\.Executor",
            "javax\\.sql\\.DataSource"));

    private static final List<String> BEAN_ANNOTATIONS = List.of(
            "org.springframework.stereotype.Component",
            "org.springframework.boot.context.properties.ConfigurationProperties");

    private static final ClassValue<ClassRules> RULES = new ClassValue<>() {
        @Override
        protected ClassRules computeValue(Class<?> type) {
            return new ClassRules(type);
        }
    };

    private record Transient(StoredField stored, @Nullable Object unset) {}

    private final Class<?> type;
    private final boolean live;
    private final @Nullable String serialMember;
    private final List<Transient> transients;
    private final Constants constants;

    private ClassRules(Class<?> type) {
        this.type = type;
        List<StoredField> fields = StoredField.allOf(type);
        MergedAnnotations annotations = MergedAnnotations.from(type, SearchStrategy.SUPERCLASS);
        live = Supertypes.match(type, LIVE_TYPES) || BEAN_ANNOTATIONS.stream().anyMatch(annotations::isPresent);
        // A singleton without state is read as its one instance, which is all that its readResolve could ask for.
        serialMember = fields.isEmpty() && Constants.singletonField(type) != null ? null : serialMember(type);
        transients = fields.stream()
                .filter(stored -> Modifier.isTransient(stored.field().getModifiers()))
                .filter(stored -> !isKnownValue(stored.field().getDeclaringClass()))
                .map(stored -> new Transient(
                        stored, Array.get(Array.newInstance(stored.field().getType(), 1), 0)))
                .toList();
        constants = new Constants(type, isKnownValue(type) ? List.of() : Constants.fieldsFor(type), fields);
    }

    static ClassRules of(Class<?> type) {
        return RULES.get(type);
    }

    /**
     * Even a transient field that only remembers a result is refused. Nothing tells it from a password, and leaving it
     * out could make a hit differ from the miss.
     */
    void requireWritable(Object value) {
        requireUsableClass();
        for (Transient each : transients) {
            if (!Objects.equals(each.stored.get(value), each.unset)) {
                throw new UnsupportedValueException("the field is transient and is set, so it must not reach Redis")
                        .at(each.stored.field());
            }
        }
        constants.requireNotOne(value);
    }

    /** The first release stored what is refused now, so the reader checks too. It does accept transient fields. */
    void requireReadable(GraphReader in, Object value) {
        if (constants.exist()) {
            in.checkAtEnd(() -> constants.requireNoUnequalCopy(value));
        }
    }

    /** Call this before an instance is made. */
    void requireUsableClass() {
        if (live) {
            throw UnsupportedValueException.live(type);
        }
        if (serialMember != null) {
            throw new UnsupportedValueException(
                    type.getName() + " has " + serialMember + ", which a copy of its fields would bypass");
        }
    }

    private static boolean isKnownValue(Class<?> type) {
        return AllowList.isLibraryValue(type.getName())
                || KNOWN_VALUES.matcher(type.getName()).matches();
    }

    /** The name of a member by which the class takes charge of its own serialization, or null if it has none. */
    private static @Nullable String serialMember(Class<?> type) {
        for (Class<?> owner = type; owner != null && !Fields.isJdk(owner); owner = owner.getSuperclass()) {
            if (isKnownValue(owner)) {
                break;
            }
            if (Externalizable.class.isAssignableFrom(owner)) {
                return "writeExternal";
            }
            for (Method method : owner.getDeclaredMethods()) {
                if (isSerialMethod(method)) {
                    return method.getName();
                }
            }
            for (Field field : owner.getDeclaredFields()) {
                if (field.getName().equals("serialPersistentFields")) {
                    return field.getName();
                }
            }
        }
        return null;
    }

    private static boolean isSerialMethod(Method method) {
        List<Class<?>> parameters = Arrays.asList(method.getParameterTypes());
        return switch (method.getName()) {
            case "readResolve", "writeReplace" -> parameters.isEmpty();
            case "writeObject" -> parameters.equals(List.of(ObjectOutputStream.class));
            case "readObject" -> parameters.equals(List.of(ObjectInputStream.class));
            default -> false;
        };
    }
}
