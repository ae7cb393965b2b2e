package io.stampede.objects.key;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Names the groups of entries that can be evicted together: all entries of a cache, all entries with a tag, and each of
 * those within one scope, such as a tenant. Redis keys contain these names, so they must never change.
 */
public final class Groups {

    private Groups() {}

    /** One scope's entries in a cache, or with a null scope all of them. */
    public static String cache(String cache, @Nullable String scope) {
        return within(scope, "cache:" + Quotes.quote(cache));
    }

    /** The entries of equal arguments in one cache and scope. {@link Identity} gives the name. */
    public static String identity(String cache, @Nullable String scope, String name) {
        return cache(cache, scope) + "=" + name;
    }

    /**
     * The groups that an entry belongs to.
     *
     * @param shared whether the application has scopes but this cache is shared by all of them, so that evicting a tag
     *     in any scope must evict the entry
     * @param tags null if the entry's tags are unknown, in which case evicting any tag evicts it
     */
    public static List<String> ofEntry(String cache, @Nullable String scope, boolean shared, @Nullable List<?> tags) {
        List<String> groups = new ArrayList<>(List.of(cache(cache, null)));
        if (scope != null) {
            groups.add(cache(cache, scope));
        }
        for (String tag : printed(tags == null ? List.of(Tags.ANY) : tags)) {
            groups.add("tag:" + tag);
            if (scope != null) {
                groups.add(within(scope, "tag:" + tag));
            } else if (shared) {
                groups.add("shared-tag:" + tag);
            }
        }
        return List.copyOf(groups);
    }

    /** The groups to evict when a caller in this scope evicts these tags. */
    public static List<String> ofTags(@Nullable String scope, List<?> tags) {
        List<String> all = new ArrayList<>(printed(tags));
        if (!all.isEmpty()) {
            all.add(Tags.print(Tags.ANY));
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

    /** Among the groups that {@link #ofTags} returns, this is true for exactly one for each tag that was given. */
    public static boolean isOneTag(String group) {
        return group.startsWith("tag:") && !group.startsWith("tag:*") && !group.startsWith("tag:=");
    }

    private static Set<String> printed(List<?> tags) {
        Set<String> printed = new LinkedHashSet<>();
        for (Object tag : tags) {
            printed.add(Tags.print(tag));
        }
        return printed;
    }

    private static String within(@Nullable String scope, String group) {
        return scope == null ? group : group + "/" + Quotes.quote(scope);
    }
}
