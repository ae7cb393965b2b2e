package io.stampede.redis;

import io.stampede.engine.Change;
import io.stampede.redis.Layout.Place;
import io.stampede.redis.wire.Command;
import io.stampede.redis.wire.Script;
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
    private final List<Place> places = new ArrayList<>();

    private EvictionBatch(int partition) {
        this.partition = partition;
    }

    static Collection<EvictionBatch> of(List<Change> changes, Layout layout) {
        Map<Integer, EvictionBatch> batches = new TreeMap<>();
        for (Change change : changes) {
            for (Place place : layout.places(change)) {
                EvictionBatch batch = batches.computeIfAbsent(place.partition(), EvictionBatch::new);
                batch.changes.add(change);
                batch.places.add(place);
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
            onlyRemoves &= change instanceof Change.Drop
                    || (change instanceof Change.Evict evict && !paced.contains(evict.cache()));
        }
        Command command = Command.perishable(onlyRemoves ? Script.REMOVE : Script.CHANGE, partition)
                .with(node, id, Trust.LEASE.toNanos() / 1000, partition, Announcement.lines(changes));
        for (Place place : places) {
            command.key(place.key()).with(place.bucket());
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
            command.with(change instanceof Change.Drop ? "DROP" : change instanceof Change.Expire ? "EXPIRE" : "EVICT");
        }
    }
}
