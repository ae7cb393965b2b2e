package io.stampede.redis.eviction;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.stampede.core.store.Change;
import io.stampede.objects.key.KeyGroups;
import io.stampede.redis.partition.RecentEvictions;
import io.stampede.redis.protocol.Command;
import io.stampede.redis.protocol.InvalidationMessage;
import io.stampede.redis.protocol.KeyLayout;
import io.stampede.redis.protocol.KeyLayout.Location;
import io.stampede.redis.protocol.Script;
import io.stampede.redis.protocol.Subjects;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** Changes of one eviction that fall in one partition, and are few enough to go to Redis as one command. */
final class EvictionBatch {

    /** This leaves room for the arguments that every command has. */
    private static final int MOST_ARGUMENTS = Command.MOST_ARGUMENTS - 50;

    private final int partition;
    private final List<Change> changes = new ArrayList<>();
    private final List<Location> locations = new ArrayList<>();
    private int arguments;

    private EvictionBatch(int partition) {
        this.partition = partition;
    }

    static Collection<EvictionBatch> of(List<Change> changes, KeyLayout layout) {
        Map<Integer, EvictionBatch> batches = new TreeMap<>();
        List<EvictionBatch> full = new ArrayList<>();
        for (Change change : changes) {
            for (Location location : layout.locations(change)) {
                EvictionBatch batch = batches.computeIfAbsent(location.partition(), EvictionBatch::new);
                if (batch.arguments > 0 && batch.arguments + arguments(change) > MOST_ARGUMENTS) {
                    full.add(batch);
                    batch = new EvictionBatch(location.partition());
                    batches.put(location.partition(), batch);
                }
                batch.arguments += arguments(change);
                batch.changes.add(change);
                batch.locations.add(location);
            }
        }
        full.addAll(batches.values());
        return full;
    }

    /** Joins batches of one partition that have no puts. The caller must keep their number of changes small. */
    static EvictionBatch joined(List<EvictionBatch> batches) {
        if (batches.size() == 1) {
            return batches.get(0);
        }
        EvictionBatch joined = new EvictionBatch(batches.get(0).partition);
        for (EvictionBatch batch : batches) {
            joined.changes.addAll(batch.changes);
            joined.locations.addAll(batch.locations);
        }
        return joined;
    }

    /** About how much the changes add to a message. A line holds a key's name within its partition, and a short word. */
    long messageBytes() {
        long bytes = 0;
        for (Location location : locations) {
            bytes += location.key().getBytes(UTF_8).length - location.key().indexOf('}') + "EXPIRE".length();
        }
        return bytes;
    }

    /** At most how many arguments a change adds. Each group of a put is a key, a bucket and a name. */
    private static int arguments(Change change) {
        return change instanceof Change.Put put
                ? 11 + 3 * put.address().groups().size()
                : 4;
    }

    int partition() {
        return partition;
    }

    List<Change> changes() {
        return changes;
    }

    boolean hasPuts() {
        for (Change change : changes) {
            if (change instanceof Change.Put) {
                return true;
            }
        }
        return false;
    }

    /**
     * Builds the command, on the cheaper remove.lua if deleting keys is all that is needed.
     *
     * @param withMinInterval the caches that have a {@code lease.min-interval}. Their entries cannot simply be deleted,
     *     because the time of the next allowed load must outlive an eviction.
     */
    Command command(
            KeyLayout layout,
            String node,
            String id,
            RecentEvictions.Confirmed confirmed,
            Set<String> withMinInterval) {
        boolean onlyRemoves = true;
        for (Change change : changes) {
            onlyRemoves &= change instanceof Change.EvictGroup
                    || (change instanceof Change.Evict evict && !withMinInterval.contains(evict.cache()));
        }
        Command command = Command.withDeadline(onlyRemoves ? Script.REMOVE : Script.CHANGE, partition)
                .with(node, id, EvictionFeed.LEASE.toNanos() / 1000, partition, InvalidationMessage.lines(changes))
                .with(Subjects.lines(changes), confirmed.epoch(), confirmed.time())
                .withList(locations.stream().map(Location::bucket).toList());
        for (int i = 0; i < changes.size(); i++) {
            command.key(locations.get(i).key());
            if (!onlyRemoves) {
                addAction(changes.get(i), command);
            }
        }
        addKeyGroups(layout, command);
        return command;
    }

    /** Has the command delete the groups of the entries that were built from the evicted ones. Few of those exist. */
    private void addKeyGroups(KeyLayout layout, Command command) {
        Map<String, String> anyKeys = new HashMap<>(2);
        for (Change change : changes) {
            String cache = change.cacheName();
            String anyKey = cache == null ? null : anyKeys.computeIfAbsent(cache, KeyGroups::anyKey);
            if (anyKey != null && change.removal() instanceof Change.Evict evict) {
                command.key(layout.group(partition, KeyGroups.ofKey(anyKey, evict.key())));
            }
        }
        anyKeys.values().forEach(group -> command.key(layout.group(partition, group)));
    }

    private static void addAction(Change change, Command command) {
        if (change instanceof Change.Put put) {
            PutTarget.of(put).addArguments(put, command.with("PUT"));
        } else {
            command.with(
                    change instanceof Change.EvictGroup
                            ? "DROP"
                            : change instanceof Change.Expire ? "EXPIRE" : "EVICT");
        }
    }
}
