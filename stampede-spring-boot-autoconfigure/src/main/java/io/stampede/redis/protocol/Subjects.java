package io.stampede.redis.protocol;

import io.stampede.core.store.Change;
import io.stampede.objects.key.Groups;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Names what an eviction is about, without its keys. The <em>subject</em> is either one cache, or {@link #TAGS} for all
 * caches that use tags. The roster records each subject's latest eviction, so that a node which has missed messages
 * knows which of its {@code LOCAL} caches to empty. Nodes of every release must agree on these names.
 */
public final class Subjects {

    public static final String TAGS = "tags";

    private static final String CACHE = "cache:\"";

    private Subjects() {}

    public static String ofCache(String cache) {
        return Groups.cache(cache, null);
    }

    public static String of(Change change) {
        if (!(change instanceof Change.EvictGroup evictGroup)) {
            return ofCache(((Change.Evict) change.removal()).cache());
        }
        String group = evictGroup.group();
        if (!group.startsWith(CACHE)) {
            return TAGS;
        }
        // A tenant may follow the quoted name, and a backslash in the name escapes the next character.
        int end = CACHE.length();
        while (group.charAt(end) != '"') {
            end += group.charAt(end) == '\\' ? 2 : 1;
        }
        return group.substring(0, end + 1);
    }

    public static Set<String> ofGroups(List<String> groups) {
        return groups.stream().map(group -> of(new Change.EvictGroup(group))).collect(Collectors.toSet());
    }

    /** The change that evicts all of a subject. For {@link #TAGS} it is a stand-in, which the backlog replaces. */
    public static Change clear(String subject) {
        return new Change.EvictGroup(subject);
    }

    /** The subjects of these changes, one to a line. */
    public static String lines(List<Change> changes) {
        return changes.stream().map(Subjects::of).distinct().collect(Collectors.joining("\n"));
    }
}
