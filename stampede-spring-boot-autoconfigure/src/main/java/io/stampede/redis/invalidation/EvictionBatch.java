package io.stampede.redis.invalidation;

import io.stampede.redis.client.Command;
import io.stampede.redis.client.KeyLayout;
import io.stampede.redis.client.KeyLayout.Location;
import io.stampede.redis.client.Script;
import io.stampede.redis.store.RedisStore;
import io.stampede.store.Change;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** Those of an eviction's changes that fall in one partition, and go to Redis as one command. */
final class EvictionBatch {

    private final int partition;
    private final List<Change> changes = new ArrayList<>();
    private final List<Location> locations = new ArrayList<>();

    private EvictionBatch(int partition) {
        this.partition = partition;
    }

    static Collection<EvictionBatch> of(List<Change> changes, KeyLayout layout) {
        Map<Integer, EvictionBatch> batches = new TreeMap<>();
        for (Change change : changes) {
            for (Location location : layout.locations(change)) {
                EvictionBatch batch = batches.computeIfAbsent(location.partition(), EvictionBatch::new);
                batch.changes.add(change);
                batch.locations.add(location);
            }
        }
        return batches.values();
    }

    List<Change> changes() {
        return changes;
    }

    boolean puts() {
        return changes.stream().anyMatch(Change.Put.class::isInstance);
    }

    /** @param paced the caches with a {@code lease.min-interval}, whose entries keep a field through an eviction */
    Command command(String node, String id, Set<String> paced) {
        boolean onlyRemoves = true;
        for (Change change : changes) {
            onlyRemoves &= change instanceof Change.EvictGroup
                    || (change instanceof Change.Evict evict && !paced.contains(evict.cache()));
        }
        Command command = Command.withDeadline(onlyRemoves ? Script.REMOVE : Script.CHANGE, partition)
                .with(node, id, NearCacheLease.LEASE.toNanos() / 1000, partition, InvalidationMessage.lines(changes));
        for (Location location : locations) {
            command.key(location.key()).with(location.bucket());
        }
        if (!onlyRemoves) {
            changes.forEach(change -> describe(change, command));
        }
        return command;
    }

    private static void describe(Change change, Command command) {
        if (change instanceof Change.Put put) {
            ((RedisStore) put.store()).describe(put, command.with("PUT"));
        } else {
            command.with(
                    change instanceof Change.EvictGroup
                            ? "DROP"
                            : change instanceof Change.Expire ? "EXPIRE" : "EVICT");
        }
    }
}
