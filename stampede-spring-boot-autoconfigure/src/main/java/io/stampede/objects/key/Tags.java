package io.stampede.objects.key;

import io.stampede.objects.model.ClassInfo;
import java.util.ArrayList;
import java.util.List;
import org.springframework.util.ClassUtils;

/**
 * Works out the tags that stand for one value of a tag expression. The first is always the value's text, so that {@code
 * evictTag("42")} reaches an entry tagged with the number. The text of an object may be its address, or change with a
 * field that {@code equals} ignores. So an object also has tags for its key and its {@link Identity}.
 */
public final class Tags {

    /** A tag that Stampede has made. Its name cannot be that of a tag which the application gives as text. */
    record Derived(String name) {}

    /** An entry that may lack some of its tags gets this one, and evicting any tag evicts it too. */
    public static final Object ANY = new Derived("*");

    private Tags() {}

    public static List<Object> ofEntry(Object value) {
        List<Object> tags = new ArrayList<>(List.of(value.toString()));
        if (!isPlain(value)) {
            EvictedKey key = EvictedKey.of(value);
            if (key.identity() != null) {
                tags.add(ofKey(key.key()));
                key.identity().joined().forEach(group -> tags.add(new Derived("=" + group)));
            } else if (ClassUtils.getMethod(value.getClass(), "toString").getDeclaringClass() == Object.class) {
                tags.add(ANY);
            }
        }
        return tags;
    }

    public static List<Object> ofEviction(Object value) {
        List<Object> tags = new ArrayList<>(List.of(value.toString()));
        EvictedKey key = isPlain(value) ? null : EvictedKey.of(value);
        if (key != null && key.identity() != null) {
            tags.add(ofKey(key.key()));
            key.identity().plainKeys().forEach(plain -> tags.add(ofKey(plain)));
            key.identity().evicted().forEach(group -> tags.add(new Derived("=" + group)));
        }
        return tags;
    }

    private static boolean isPlain(Object value) {
        return value instanceof CharSequence
                || value instanceof Enum<?>
                || (ClassInfo.isJdk(value.getClass()) && value instanceof Comparable<?>);
    }

    private static Derived ofKey(Object key) {
        return new Derived("=" + Identity.name("key " + Keys.print(key)));
    }

    /** The tag as it appears in the name of a group. */
    static String print(Object tag) {
        return tag instanceof Derived derived ? derived.name : Keys.print(Keys.of(tag));
    }
}
