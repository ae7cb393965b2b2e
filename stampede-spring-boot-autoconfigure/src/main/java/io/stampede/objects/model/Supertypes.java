package io.stampede.objects.model;

import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Recognizes types by name, since the libraries that declare them may be absent. */
public final class Supertypes {

    private Supertypes() {}

    /** Whether the type, or any class or interface above it, has such a name. */
    public static boolean match(Class<?> type, Pattern names) {
        return of(type).anyMatch(each -> names.matcher(each.getName()).matches());
    }

    /** Whether the type, or any class or interface above it, has one of these names. */
    public static boolean match(Class<?> type, Set<String> names) {
        return of(type).anyMatch(each -> names.contains(each.getName()));
    }

    /** The class, its superclasses and all their interfaces. An interface may come more than once. */
    public static Stream<Class<?>> of(Class<?> type) {
        Stream<Class<?>> parents =
                Stream.concat(Stream.<Class<?>>ofNullable(type.getSuperclass()), Stream.of(type.getInterfaces()));
        return Stream.<Class<?>>concat(Stream.of(type), parents.flatMap(Supertypes::of));
    }
}
