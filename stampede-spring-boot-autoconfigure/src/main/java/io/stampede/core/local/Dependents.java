package io.stampede.core.local;

import io.stampede.core.concurrent.Time;
import io.stampede.core.store.LateGroups;
import io.stampede.core.store.Lifetime;
import io.stampede.core.store.Store.Joining;
import io.stampede.core.store.Validity;
import io.stampede.objects.key.KeyGroups;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the {@link LateGroups} of all the entries in this process. An entry may depend on one in another backend, so every
 * backend reports its evictions here, after it has applied them.
 *
 * <p>It knows the time of the latest evictions by the exact name of their group, because a load may have hundreds of groups,
 * and shared buckets would then often refuse it for nothing. It begins to keep the names of a cache's evictions only when
 * something first depends on that cache. For any eviction whose name it lacks, it keeps the time.
 *
 * <p>The monitor covers all changes, and no other lock is taken inside it. Hits take no lock.
 */
final class Dependents {

    private static final int MOST_NAMES = 10_000;
    private static final long NEVER = Long.MIN_VALUE;

    /** Stands in place of a cache's name for the groups that belong to no cache, such as tags. */
    private static final String NO_CACHE = "";

    /** What is known of the evictions in one cache. */
    private static final class History {
        /** The cache's {@link KeyGroups#anyKey} group. It is null until something depends on the cache. */
        @Nullable
        String anyKey;

        long lastUnnamed = NEVER;
    }

    private record TimedEviction(History history, long time) {}

    private final Time time;
    private final Map<String, History> histories = new HashMap<>();

    /** By group. The oldest comes first. */
    private final Map<String, TimedEviction> evictions = new LinkedHashMap<>();

    private final Generations generations = new Generations();

    /** Counts the generations that have ended, so that a hit need look at its entry's only when one has. */
    private volatile int endings;

    private long lastMissed = NEVER;

    Dependents(Time time) {
        this.time = time;
    }

    synchronized void evictedKey(String cache, Object key) {
        History history = historyOf(cache);
        evicted(history, history.anyKey == null ? null : KeyGroups.ofKey(history.anyKey, key));
    }

    synchronized void evictedGroup(String group) {
        evicted(historyOf(KeyGroups.cacheOf(group)), group);
    }

    /** The clock is read last. A load that began later then cannot have hit an entry that this eviction removes. */
    private void evicted(History history, @Nullable String group) {
        String anyKey = history.anyKey;
        if (anyKey == null || group == null) {
            history.lastUnnamed = time.now();
            return;
        }
        endGeneration(group);
        endGeneration(anyKey);
        TimedEviction eviction = new TimedEviction(history, time.now());
        remember(group, eviction);
        remember(anyKey, eviction);
    }

    private synchronized void endGeneration(String group) {
        if (generations.end(group)) {
            endings++;
        }
    }

    private void remember(String group, TimedEviction eviction) {
        evictions.remove(group);
        evictions.put(group, eviction);
        if (evictions.size() > MOST_NAMES) {
            Iterator<TimedEviction> oldest = evictions.values().iterator();
            TimedEviction forgotten = oldest.next();
            oldest.remove();
            forgotten.history.lastUnnamed = Math.max(forgotten.history.lastUnnamed, forgotten.time);
        }
    }

    private History historyOf(@Nullable String cache) {
        return histories.computeIfAbsent(Objects.requireNonNullElse(cache, NO_CACHE), unused -> new History());
    }

    /** Notes that this process may have missed evictions, so that no load which is running now can be trusted. */
    synchronized void missedEvictions() {
        lastMissed = time.now();
    }

    /** The time of the latest eviction that may have been for one of these groups. */
    private long latest(List<String> groups) {
        long latest = NEVER;
        for (String group : groups) {
            String cache = KeyGroups.cacheOf(group);
            History history = historyOf(cache);
            if (history.anyKey == null) {
                history.anyKey = KeyGroups.anyKey(Objects.requireNonNullElse(cache, NO_CACHE));
            }
            TimedEviction named = evictions.get(group);
            latest = Math.max(latest, Math.max(history.lastUnnamed, named == null ? NEVER : named.time));
        }
        return latest;
    }

    /** @param askedAt every eviction that had returned by then has been reported here */
    synchronized LateGroups check(Joining load, long askedAt, long replicaLag) {
        long latest = latest(load.groups());
        if (Math.max(latest, lastMissed) >= load.unevictedSince()) {
            return LateGroups.REFUSED;
        }
        boolean mayLag = latest != NEVER && latest + replicaLag > load.readsSince();
        return new LateGroups(load.groups(), askedAt, mayLag ? latest + replicaLag : Lifetime.NO_RELOAD);
    }

    /** Adds groups to an entry's validity. It returns null if one of them may have been evicted since that time. */
    synchronized @Nullable Validity join(Validity own, List<String> groups, long since) {
        if (Math.max(latest(groups), lastMissed) >= since) {
            return null;
        }
        return new Dependent(own, generations.validity(groups));
    }

    private final class Dependent implements Validity {
        private final Validity own;
        private final Validity late;

        /** The last value of {@link #endings} at which all were current. Threads may overwrite it with older ones. */
        private int currentAt = endings;

        Dependent(Validity own, Validity late) {
            this.own = own;
            this.late = late;
        }

        private boolean isCurrent() {
            int seen = endings;
            if (seen != currentAt) {
                if (!late.isNotEvicted()) {
                    return false;
                }
                currentAt = seen;
            }
            return true;
        }

        @Override
        public boolean isNotEvicted() {
            return own.isNotEvicted() && isCurrent();
        }

        @Override
        public boolean isServable(long now) {
            return own.isServable(now) && isCurrent();
        }

        @Override
        public List<String> groupNames() {
            return Stream.concat(own.groupNames().stream(), late.groupNames().stream())
                    .toList();
        }
    }
}
