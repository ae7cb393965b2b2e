package io.stampede.objects.model;

import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.lang.reflect.RecordComponent;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.NativeDetector;
import org.springframework.core.annotation.MergedAnnotations;

/**
 * What reflection tells about one class. Copies, the codec, keys, sizes and digests all ask here, so that they agree on
 * what an object is made of.
 */
public final class ClassInfo {

    /** How the state of a class's objects can be reached. */
    public enum ClassKind {
        ARRAY,
        /** A JDK proxy, whose state is its invocation handler. */
        PROXY,
        /** Reflection may not list all its fields, as in a native image that has no hints for it. */
        INCOMPLETE,
        /** Its private fields are out of reach, as those of the JDK's classes are. */
        CLOSED,
        LAMBDA,
        RECORD,
        OBJECT
    }

    private static final Set<String> BEAN_TYPES =
            Set.of("org.springframework.beans.factory.Aware", "org.springframework.beans.factory.InitializingBean");

    private static final List<String> BEAN_ANNOTATIONS = List.of(
            "org.springframework.stereotype.Component",
            "org.springframework.boot.context.properties.ConfigurationProperties");

    private static final ClassValue<ClassInfo> OF_CLASS = perClass(ClassInfo::new);

    private final Class<?> type;
    private final List<Field> fields;

    /** Found on first use, because that reads class files. Threads that race find the same. */
    private @Nullable ClassKind kind;

    private ClassInfo(Class<?> type) {
        this.type = type;
        Stream<Field> all = Stream.<Class<?>>iterate(type, Objects::nonNull, Class::getSuperclass)
                .flatMap(owner -> Arrays.stream(owner.getDeclaredFields()))
                .filter(field -> !Modifier.isStatic(field.getModifiers()));
        if (type.isRecord()) {
            List<String> order = Arrays.stream(type.getRecordComponents())
                    .map(RecordComponent::getName)
                    .toList();
            all = all.sorted(Comparator.comparing(field -> order.indexOf(field.getName())));
        }
        fields = all.toList();
    }

    /** Throws a {@link LinkageError} if a field's type belongs to an optional library that is absent. */
    public static ClassInfo of(Class<?> type) {
        return OF_CLASS.get(type);
    }

    /** Remembers what the function gives for each class. */
    public static <T> ClassValue<T> perClass(Function<Class<?>, T> function) {
        return new ClassValue<>() {
            @Override
            protected T computeValue(Class<?> type) {
                return function.apply(type);
            }
        };
    }

    /** Every instance field: a record's in the order of its components, and a subclass's before its superclass's. */
    public List<Field> fields() {
        return fields;
    }

    /** The fields that hold the application's data. The JDK's are left out, and so are those that Hibernate adds. */
    public List<Field> dataFields() {
        return fields.stream()
                .filter(field -> !isJdk(field.getDeclaringClass()) && !LazyObjects.isBookkeeping(field))
                .toList();
    }

    public ClassKind kind() {
        ClassKind known = kind;
        if (known == null) {
            known = findKind();
            kind = known;
        }
        return known;
    }

    private ClassKind findKind() {
        if (type.isArray() || Proxy.isProxyClass(type)) {
            return type.isArray() ? ClassKind.ARRAY : ClassKind.PROXY;
        }
        for (Class<?> owner = type; owner != null && !isJdk(owner); owner = owner.getSuperclass()) {
            if (hidesFields(owner)) {
                return ClassKind.INCOMPLETE;
            }
        }
        if (isClosed(type)) {
            return ClassKind.CLOSED;
        }
        return type.isHidden() ? ClassKind.LAMBDA : type.isRecord() ? ClassKind.RECORD : ClassKind.OBJECT;
    }

    /**
     * Compares what reflection lists with the class file. A native image lists only the fields that hints name, so
     * without the file any of them may be missing.
     */
    private boolean hidesFields(Class<?> owner) {
        List<String> listed = fields.stream()
                .filter(field -> field.getDeclaringClass() == owner)
                .map(Field::getName)
                .toList();
        List<String> declared = ClassFile.of(owner).instanceFields();
        return declared != null ? !listed.containsAll(declared) : !owner.isHidden() && NativeDetector.inNativeImage();
    }

    public static boolean isJdk(Class<?> type) {
        ClassLoader loader = type.getClassLoader();
        return loader == null || loader.equals(ClassLoader.getPlatformClassLoader());
    }

    /** Whether the class's private fields are out of reach. The JDK's count as that even under {@code --add-opens}. */
    public static boolean isClosed(Class<?> type) {
        return isJdk(type) || !type.getModule().isOpen(type.getPackageName(), ClassInfo.class.getModule());
    }

    /** The class or its nearest superclass that belongs to the JDK. */
    public static Class<?> jdkBase(Class<?> type) {
        Class<?> parent = type.getSuperclass();
        return isJdk(type) || parent == null ? type : jdkBase(parent);
    }

    public static boolean isLambda(Class<?> type) {
        return type.isHidden() || type.isSynthetic();
    }

    /** Whether the class is a JDK proxy, or a subclass that Spring or Hibernate has generated. */
    public static boolean isProxy(Class<?> type) {
        return Proxy.isProxyClass(type)
                || type.getName().contains("CGLIB$$")
                || type.getName().contains("$HibernateProxy");
    }

    /** Whether the class or a superclass has JPA's {@code @Entity}. */
    public static boolean isEntity(Class<?> type) {
        return Supertypes.of(type).anyMatch(each -> hasJpaAnnotation(each, "Entity"));
    }

    /** The annotation is recognized by its name, since JPA may be absent. */
    public static boolean hasJpaAnnotation(AnnotatedElement element, String name) {
        return Arrays.stream(element.getDeclaredAnnotations())
                .anyMatch(each -> each.annotationType().getName().equals("jakarta.persistence." + name));
    }

    /** Whether the class is meant to be a bean, as a {@code @Component} is. */
    public static boolean isBeanClass(Class<?> type) {
        MergedAnnotations annotations = MergedAnnotations.from(type, MergedAnnotations.SearchStrategy.SUPERCLASS);
        return Supertypes.match(type, BEAN_TYPES) || BEAN_ANNOTATIONS.stream().anyMatch(annotations::isPresent);
    }

    /** Whether the class is a collection, a map or a map's entry. */
    public static boolean hasElements(Class<?> type) {
        return Collection.class.isAssignableFrom(type)
                || Map.class.isAssignableFrom(type)
                || Map.Entry.class.isAssignableFrom(type);
    }

    public static boolean isFinal(Field field) {
        return Modifier.isFinal(field.getModifiers());
    }

    /** What the field holds in an object whose constructor has not run: null, zero or false. */
    public static @Nullable Object unsetValue(Field field) {
        return Array.get(Array.newInstance(field.getType(), 1), 0);
    }
}
