package io.stampede.model;

import java.util.Arrays;
import java.util.regex.Pattern;

/** Recognizes types by name, since the libraries that declare them may be absent. */
public final class Supertypes {

    private Supertypes() {}

    /** Whether the type, or any class or interface above it, has such a name. */
    public static boolean match(Class<?> type, Pattern names) {
        Class<?> parent = type.getSuperclass();
        return names.matcher(type.getName()).matches()
                || (parent != null && match(parent, names))
                || Arrays.stream(type.getInterfaces()).anyMatch(each -> match(each, names));
    }
}
