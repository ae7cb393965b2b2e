package io.stampede.objects.model;

import java.lang.reflect.Field;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * The private fields of the JDK and of Spring that are read by name, because no public method tells what they hold. The
 * JDK's belong to the serialized forms of their classes, which it keeps stable. Each is looked up when it is first needed,
 * so one that has gone affects only the values that need it.
 */
public enum KnownField {
    ALLOWS_NULLS("java.util.ImmutableCollections$ListN", "allowNulls"),
    ACCESS_ORDER("java.util.LinkedHashMap", "accessOrder"),
    ENUM_OF_MAP("java.util.EnumMap", "keyType"),
    ENUM_OF_SET("java.util.EnumSet$SerializationProxy", "elementType"),
    DEFAULTS("java.util.Properties", "defaults"),
    UNMODIFIABLE_COLLECTION("java.util.Collections$UnmodifiableCollection", "c"),
    UNMODIFIABLE_MAP("java.util.Collections$UnmodifiableMap", "m"),
    SYNCHRONIZED_COLLECTION("java.util.Collections$SynchronizedCollection", "c"),
    SYNCHRONIZED_MAP("java.util.Collections$SynchronizedMap", "m"),
    CHECKED_COLLECTION("java.util.Collections$CheckedCollection", "c"),
    CHECKED_MAP("java.util.Collections$CheckedMap", "m"),
    MAP_OF_SET("java.util.Collections$SetFromMap", "m"),
    LOCK_OF_COLLECTION("java.util.Collections$SynchronizedCollection", "mutex"),
    LOCK_OF_MAP("java.util.Collections$SynchronizedMap", "mutex"),
    SLOTS_OF_QUEUE("java.util.concurrent.ArrayBlockingQueue", "items"),
    LOCK_OF_QUEUE("java.util.concurrent.ArrayBlockingQueue", "lock"),
    SIMPLE_KEY_ARGUMENTS("org.springframework.cache.interceptor.SimpleKey", "params");

    private static final Map<KnownField, Optional<Function<Object, @Nullable Object>>> READERS =
            new ConcurrentHashMap<>();

    private final String owner;
    private final String fieldName;

    KnownField(String owner, String fieldName) {
        this.owner = owner;
        this.fieldName = fieldName;
    }

    public boolean isDeclaredBy(Class<?> type) {
        return type.getName().equals(owner);
    }

    /** The field, or null if it has gone. */
    public @Nullable Field find() {
        ClassLoader loader = KnownField.class.getClassLoader();
        return ClassUtils.isPresent(owner, loader)
                ? ReflectionUtils.findField(ClassUtils.resolveClassName(owner, loader), fieldName)
                : null;
    }

    public boolean isReadable() {
        return reader().isPresent();
    }

    /** Reads the field, or throws {@link AccessRefusedException} if it is not readable. */
    public @Nullable Object read(Object object) {
        return reader().orElseThrow(this::refusal).apply(object);
    }

    private Optional<Function<Object, @Nullable Object>> reader() {
        return READERS.computeIfAbsent(
                this, unused -> Optional.ofNullable(find()).map(KnownField::readerOf));
    }

    /** Reads any field that can be read, or is null. Of the JDK's fields, only those of a serialized form can. */
    public static @Nullable Function<Object, @Nullable Object> readerOf(Field field) {
        if (!ClassInfo.isJdk(field.getDeclaringClass()) && field.trySetAccessible()) {
            return object -> ReflectionUtils.getField(field, object);
        }
        return SerialFields.reader(field);
    }

    private AccessRefusedException refusal() {
        Instantiator.requireModule();
        return new AccessRefusedException(
                "Stampede cannot read " + owner + "." + fieldName + " in this version of the class.",
                "Upgrade Stampede, or use another class.");
    }
}
