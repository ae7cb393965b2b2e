package io.stampede.objects.codec;

import io.stampede.objects.model.ClassInfo;
import io.stampede.objects.model.Constants;
import io.stampede.objects.model.Sharing;
import java.io.Externalizable;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Refuses the records and plain classes that must not be stored field by field: the copy would reveal something that the
 * class keeps to itself, or would not behave as the original does.
 */
final class ClassRules {

    static final String LIVE = "is a bean or another live object, not data";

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

    private ClassRules() {}

    /** Why no instance of the class can be stored, or null if one can. */
    static @Nullable String faultOf(Class<?> type) {
        Sharing sharing = Sharing.of(type);
        if (ClassInfo.isLambda(type)) {
            return "is a lambda, not data";
        }
        if (ClassInfo.isProxy(type)) {
            return "is a proxy. Return a record or a class in its place";
        }
        if (sharing == Sharing.SINGLE_USE || AutoCloseable.class.isAssignableFrom(type)) {
            return "is a resource or can be read only once. Return its contents in its place";
        }
        if (ClassInfo.isJdk(type)) {
            return "is not one of the JDK's value types, and stampede.redis.allowed-packages cannot add it."
                    + " Return plain data in its place, or set a serializer";
        }
        if (sharing == Sharing.RESOURCE || sharing == Sharing.OPAQUE || ClassInfo.isBeanClass(type)) {
            return LIVE;
        }
        if (Modifier.isAbstract(type.getModifiers())) {
            return "is abstract";
        }
        if (ClassInfo.of(type).kind() == ClassInfo.ClassKind.INCOMPLETE) {
            return "hides fields from reflection. Register hints for all its fields and for its class file";
        }
        String fault = ObjectCodec.faultOf(type);
        // A singleton without state is read as its one instance, which is all that its readResolve could ask for.
        String member = fault != null || Constants.singletonField(type) != null ? null : serialMember(type);
        return member == null ? fault : "has " + member + ", which a copy of its fields would bypass";
    }

    static boolean isKnownValue(Class<?> type) {
        return AllowList.isLibraryValue(type.getName())
                || KNOWN_VALUES.matcher(type.getName()).matches();
    }

    /** The name of a member by which the class takes charge of its own serialization, or null if it has none. */
    private static @Nullable String serialMember(Class<?> type) {
        for (Class<?> owner = type; owner != null && !ClassInfo.isJdk(owner); owner = owner.getSuperclass()) {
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
