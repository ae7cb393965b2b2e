package io.stampede.core.load;

import io.stampede.objects.key.KeyGroups;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * The late groups that one load has gathered. Their number is bounded: past a limit, single entries give way to their whole
 * caches, and single tags to any tag. That evicts more than is needed, but never less. The monitor covers all state.
 */
final class Dependencies {

    private static final int MOST_ENTRIES = 128;
    private static final int MOST_TAGS = 256;

    /** Each key of a batch joins all of the load's groups, so a large batch may have fewer. */
    private static final int MOST_FOR_A_BATCH = 4096;

    private final int mostEntries;
    private final int mostTags;
    private Set<String> groups = new LinkedHashSet<>();
    private int entries;
    private int tags;

    /** @param keys how many keys the load is for */
    Dependencies(int keys) {
        int share = MOST_FOR_A_BATCH / Math.max(1, keys);
        mostEntries = Math.min(MOST_ENTRIES, share);
        mostTags = Math.min(MOST_TAGS, share);
    }

    /** Returns false if it had that very group already. */
    synchronized boolean add(String group) {
        if (groups.contains(group)) {
            return false;
        }
        boolean passesLimit = KeyGroups.isKey(group)
                ? entries <= mostEntries && ++entries > mostEntries
                : KeyGroups.isTag(group) && tags <= mostTags && ++tags > mostTags;
        if (passesLimit) {
            Set<String> before = groups;
            groups = new LinkedHashSet<>();
            before.forEach(this::addWithinLimits);
        }
        addWithinLimits(group);
        return true;
    }

    private void addWithinLimits(String group) {
        boolean widens = KeyGroups.isTag(group) ? tags > mostTags : entries > mostEntries;
        if (widens) {
            groups.addAll(KeyGroups.widened(group));
        } else {
            groups.add(group);
        }
    }

    synchronized List<String> groups() {
        return List.copyOf(groups);
    }
}
