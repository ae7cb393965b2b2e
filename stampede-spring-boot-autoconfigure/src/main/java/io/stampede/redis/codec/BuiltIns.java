package io.stampede.redis.codec;

import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The forms that are known by a tag alone. Tags are part of the stored format. */
final class BuiltIns {

    static final int NULL = 0;
    static final int REFERENCE = 1;
    private static final int FIRST_SCALAR = 2;
    private static final int FIRST_CONTAINER = 64;

    /** This tag and those above it stand for the classes of the {@link ClassTable}. */
    static final int FIRST_CLASS = 256;

    private static final int LONG_STRING_LENGTH = 32;
    private static final Tags TAGS = new Tags();

    static {
        TAGS.next = FIRST_SCALAR;
        Scalars.addTo(TAGS);
        TAGS.next = FIRST_CONTAINER;
        Containers.addTo(TAGS);
    }

    private BuiltIns() {}

    static @Nullable Form of(Class<?> type) {
        return TAGS.matchers.stream()
                .filter(matcher -> matcher.getKey().test(type))
                .map(Map.Entry::getValue)
                .findFirst()
                .orElse(null);
    }

    /** The form of this value. Two of the JDK's classes have a second form for some of their instances. */
    static Form formOf(Object value) {
        if (value instanceof String text) {
            return text.length() < LONG_STRING_LENGTH ? Scalars.STRING : Scalars.LONG_STRING;
        }
        return JdkInternals.isStreamList(value) ? Containers.STREAM_LIST : Forms.of(value.getClass());
    }

    static Form byTag(int tag) {
        Form form = TAGS.forms[tag];
        if (form == null) {
            throw new Refusal("it holds a kind of value that this release does not know");
        }
        return form;
    }

    /** The form's tag, or -1 if it is not built in. */
    static int tagOf(Form form) {
        return TAGS.tags.getOrDefault(form, -1);
    }

    /** Hands out tags in turn. A class gets the first form that matches it. */
    static final class Tags {

        private final @Nullable Form[] forms = new Form[FIRST_CLASS];
        private final IdentityHashMap<Form, Integer> tags = new IdentityHashMap<>();
        private final List<Map.Entry<Predicate<Class<?>>, Form>> matchers = new ArrayList<>();
        private int next;

        void add(Form form, Class<?>... types) {
            add(form, List.of(types)::contains);
        }

        void add(Form form, Predicate<Class<?>> matcher) {
            forms[next] = form;
            tags.put(form, next++);
            alias(form, matcher);
        }

        /** Lets more classes be stored in a form that has its tag. */
        void alias(Form form, Predicate<Class<?>> matcher) {
            matchers.add(Map.entry(matcher, form));
        }
    }
}
