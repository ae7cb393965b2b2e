package io.stampede.core.cache;

import io.stampede.objects.key.TableGroups;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/** What this node knows of the database tables behind one cache with {@code evict-on-write}. It has no lock. */
public final class TableStats {

    /** A table that the cache's loads have read, and how many of this node's commits have evicted it since. */
    public record Table(String name, long evictions) {}

    /** By the table's group. */
    private final Map<String, LongAdder> evictions = new ConcurrentHashMap<>(0);

    private volatile @Nullable String doubt;
    private volatile boolean hasDataSource;

    public void recordReads(Collection<String> groups) {
        groups.forEach(group -> evictions.computeIfAbsent(group, unused -> new LongAdder()));
    }

    /** Counts a commit that evicts these groups, and returns whether the cache depends on any of them. */
    public boolean recordCommit(Collection<String> groups) {
        boolean depends = false;
        for (String group : groups) {
            LongAdder count = evictions.get(group);
            if (count != null) {
                count.increment();
                depends = true;
            }
        }
        return depends;
    }

    /** The table that has evicted most comes first. */
    public List<Table> tables() {
        return evictions.entrySet().stream()
                .filter(each -> each.getValue().sum() > 0 || !each.getKey().equals(TableGroups.UNKNOWN_WRITES))
                .map(each -> new Table(
                        TableGroups.tableOf(each.getKey()), each.getValue().sum()))
                .sorted(Comparator.comparingLong(Table::evictions).reversed().thenComparing(Table::name))
                .toList();
    }

    /** Why a load's tables were last unknown, as one sentence. It is null if they have always been known. */
    public @Nullable String doubt() {
        return doubt;
    }

    public void recordDoubt(String why) {
        doubt = why;
    }

    /** Whether the application has a {@code DataSource}, so that {@code evict-on-write} could be turned on. */
    public boolean hasDataSource() {
        return hasDataSource;
    }

    public void noteDataSource() {
        hasDataSource = true;
    }
}
