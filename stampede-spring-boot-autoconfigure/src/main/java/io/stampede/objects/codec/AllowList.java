package io.stampede.objects.codec;

import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import org.springframework.util.ClassUtils;

/**
 * Decides which classes stored bytes may name, beyond those that the method's return type leads to. It goes by the name
 * alone, so a class that is not allowed is never even loaded.
 */
final class AllowList {

    /** Stored bytes name a class of these packages only as an enum, or as the element type of an array. */
    private static final List<String> JDK_PACKAGES =
            List.of("java.lang", "java.util", "java.time", "java.math", "java.sql", "java.net", "java.nio.charset");

    private static final List<String> LIBRARY_PACKAGES =
            List.of("org.springframework.data.domain", "org.springframework.data.geo", "kotlin.ranges");

    private static final Set<String> LIBRARY_CLASSES = Set.of(
            "java.io.Serializable",
            "org.springframework.data.util.Pair",
            "org.springframework.data.jpa.domain.JpaSort",
            "org.springframework.data.jpa.domain.JpaSort$JpaOrder",
            "org.springframework.util.LinkedMultiValueMap",
            "org.springframework.util.MultiValueMapAdapter",
            "kotlin.Pair",
            "kotlin.Triple",
            "kotlin.Unit",
            "kotlin.UByte",
            "kotlin.UShort",
            "kotlin.UInt",
            "kotlin.ULong",
            "kotlin.time.Duration",
            "kotlin.collections.EmptyList",
            "kotlin.collections.EmptySet",
            "kotlin.collections.EmptyMap",
            "kotlin.collections.IndexedValue",
            "kotlin.collections.ArrayDeque",
            "kotlin.collections.ReversedList",
            "kotlin.collections.ReversedListReadOnly",
            "kotlin.collections.builders.ListBuilder");

    /** A {@code POJONode} is left out, because printing one calls the getters of whatever it holds. */
    private static final Pattern JSON_NODES = Pattern.compile("(com\\.fasterxml|tools)\\.jackson\\.databind\\.node\\."
            + "((Object|Array|String|Text|Binary|Boolean|Null|Missing"
            + "|Short|Int|Long|BigInteger|Float|Double|Decimal)Node"
            + "|JsonNodeFactory)");

    private final ClassLoader loader;
    private final List<String> packages;
    private final Map<String, Class<?>> resolved = new ConcurrentHashMap<>();

    AllowList(ClassLoader loader, Collection<String> packages) {
        this.loader = loader;
        this.packages = packages.stream()
                .map(name -> name.strip().replaceFirst("\\.\\**$", ""))
                .toList();
    }

    /** Whether the class is one of the value types of Spring, Kotlin or Jackson that every application may store. */
    static boolean isLibraryValue(String name) {
        return LIBRARY_CLASSES.contains(name)
                || within(LIBRARY_PACKAGES, name)
                || JSON_NODES.matcher(name).matches();
    }

    /** Refuses a class unless looking up its name, as a reading node will, gives this very class. */
    void requireVisible(Class<?> type) {
        if (load(type.getName()) != type) {
            throw new UnsupportedValueException(
                    type.getName() + " comes from another class loader than the application's");
        }
    }

    /** Returns the allowed class of this name, without running its static initialiser. */
    Class<?> resolve(String name) {
        Class<?> type = resolved.get(name);
        if (type == null) {
            if (!allows(name)) {
                throw new UnsupportedValueException(
                        printable(name) + " is not on the allow-list, and this node has not stored one in this cache");
            }
            type = load(name);
            resolved.put(name, type);
        }
        return type;
    }

    boolean allows(String name) {
        if (resolved.containsKey(name)) {
            return true;
        }
        Class<?> primitive = ClassUtils.resolvePrimitiveClassName(name);
        return (primitive != null && primitive.isPrimitive())
                || within(packages, name)
                || within(JDK_PACKAGES, name)
                || isLibraryValue(name);
    }

    private Class<?> load(String name) {
        Class<?> primitive = ClassUtils.resolvePrimitiveClassName(name);
        if (primitive != null && primitive.isPrimitive()) {
            return primitive;
        }

        try {
            return Class.forName(name, false, loader);
        } catch (ClassNotFoundException e) {
            throw new UnsupportedValueException("the application's class loader has no " + printable(name));
        }
    }

    private static boolean within(List<String> packages, String className) {
        return packages.stream()
                .anyMatch(name -> name.isEmpty() ? !className.contains(".") : className.startsWith(name + "."));
    }

    /** Shortens and cleans a name from untrusted bytes, so that it cannot flood the log or forge lines in it. */
    private static String printable(String name) {
        return name.substring(0, Math.min(name.length(), 300)).replaceAll("[^\\p{javaJavaIdentifierStart}\\d.]", "?");
    }
}
