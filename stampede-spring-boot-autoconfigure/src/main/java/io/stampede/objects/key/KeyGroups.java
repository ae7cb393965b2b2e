package io.stampede.objects.key;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Names the groups of the entries that were built from other entries. A <em>key group</em> holds those that depend on one
 * key, and every eviction of that key evicts it. Redis keys contain these names, so they must never change.
 */
public final class KeyGroups {

    private static final String CACHE = "cache:\"";
    private static final char MARK = '#';
    private static final List<String> ANY_TAG = List.of("tag:*", "shared-tag:*");

    private KeyGroups() {}

    /** The entries that depend on all of a cache, so that any eviction in that cache evicts them. */
    public static String anyKey(String cache) {
        return Groups.cache(cache, null) + MARK;
    }

    /** A key group, given its cache's {@link #anyKey} group. */
    public static String ofKey(String anyKey, Object key) {
        return anyKey + Keys.print(Keys.printable(key));
    }

    /** The name of the cache that a group of any kind is about, or null for a tag or the like. */
    public static @Nullable String cacheOf(String group) {
        int end = endOfCache(group);
        return end < 0 ? null : Quotes.unquote(group.substring(CACHE.length() - 1, end));
    }

    /** The key of a key group, or null for any other group. */
    public static @Nullable Object keyOf(String group) {
        return isKey(group) ? Keys.parse(group.substring(endOfCache(group) + 1)) : null;
    }

    public static boolean isKey(String group) {
        int end = endOfCache(group);
        return end > 0 && end + 1 < group.length() && group.charAt(end) == MARK;
    }

    public static boolean isAnyKey(String group) {
        return endOfCache(group) == group.length() - 1 && group.charAt(group.length() - 1) == MARK;
    }

    public static boolean isTag(String group) {
        return group.startsWith("tag:") || group.startsWith("shared-tag:");
    }

    /** Groups that many entries can share, and of which one is evicted whenever this one is. */
    public static List<String> widened(String group) {
        if (isTag(group)) {
            return ANY_TAG;
        }
        int end = endOfCache(group);
        // The group of a whole cache or tenant ends with a quoted name.
        boolean narrow = end > 0 && (isKey(group) || !group.endsWith("\""));
        return List.of(narrow ? group.substring(0, end) + MARK : group);
    }

    /** The index after the quoted name of the group's cache, or -1 if it has none. */
    private static int endOfCache(String group) {
        if (!group.startsWith(CACHE)) {
            return -1;
        }
        int at = Quotes.end(group, CACHE.length() - 1);
        return at < group.length() ? at + 1 : -1;
    }
}
