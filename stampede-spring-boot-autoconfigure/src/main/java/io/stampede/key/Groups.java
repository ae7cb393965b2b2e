package io.stampede.key;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Names the groups of entries that can be evicted as one: a cache, a scope of it, a tag, and a scope of that. Redis keys
 * are made of these names, so they never change.
 */
public final class Groups {

    /** Stands for every tag, on entries of a tagged cache that came with none of their own. */
    private static final String ANY_TAG = "*";

    private Groups() {}

    /** One scope's entries in a cache, or with a null scope all of them. */
    public static String cache(String cache, @Nullable String scope) {
        return within(scope, "cache:" + Quotes.quote(cache));
    }

    /**
     * The groups that an entry belongs to.
     *
     * @param shared whether the application has scopes and this cache opts out, so that any tenant's tags reach it
     * @param tags null where the entry might deserve any tag
     */
    public static List<String> ofEntry(String cache, @Nullable String scope, boolean shared, @Nullable List<?> tags) {
        List<String> groups = new ArrayList<>(List.of(cache(cache, null)));
        if (scope != null) {
            groups.add(cache(cache, scope));
        }
        for (String tag : tags == null ? List.of(ANY_TAG) : printed(tags)) {
            groups.add("tag:" + tag);
            if (scope != null) {
                groups.add(within(scope, "tag:" + tag));
            } else if (shared) {
                groups.add("shared-tag:" + tag);
            }
        }
        return List.copyOf(groups);
    }

    /** The groups that go when a caller in this scope evicts these tags. */
    public static List<String> ofTags(@Nullable String scope, List<?> tags) {
        List<String> all = new ArrayList<>(printed(tags));
        if (!all.isEmpty()) {
            all.add(ANY_TAG);
        }
        List<String> groups = new ArrayList<>();
        for (String tag : all) {
            groups.add(within(scope, "tag:" + tag));
            if (scope != null) {
                groups.add("shared-tag:" + tag);
            }
        }
        return groups;
    }

    /** Picks, out of {@link #ofTags}, one group for each tag. */
    public static boolean isOneTag(String group) {
        return group.startsWith("tag:") && !group.startsWith("tag:" + ANY_TAG);
    }

    private static List<String> printed(List<?> tags) {
        return tags.stream().map(tag -> Keys.print(Keys.of(tag))).distinct().toList();
    }

    private static String within(@Nullable String scope, String group) {
        return scope == null ? group : group + "/" + Quotes.quote(scope);
    }
}
