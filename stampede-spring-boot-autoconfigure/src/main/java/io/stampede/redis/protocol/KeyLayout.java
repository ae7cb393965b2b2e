package io.stampede.redis.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.stampede.core.store.Change;
import io.stampede.objects.key.KeyGroups;
import io.stampede.objects.key.Keys;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.stream.IntStream;
import java.util.zip.CRC32;
import org.springframework.data.redis.connection.ClusterSlotHashUtil;

/**
 * The names of keys and channels. Nodes of every release must agree on them.
 *
 * <p>In Redis Cluster a script may touch the keys of only one hash slot. So keys are divided into <em>partitions</em>,
 * each with its own hash tag and its own copy of every group and of the <em>roster</em>, which lists the living nodes.
 * A single server has one partition. A cluster has sixteen, spread evenly over its hash slots.
 */
public final class KeyLayout {

    // The names of keys within a partition.
    static final String ROSTER = "nodes";
    public static final String STAMPS = "stamps";
    static final String LOG = "log";
    static final String PROBE = "probe";
    static final String GROUP = "g:";

    private static final int CLUSTER_PARTITIONS = 16;
    private static final int BUCKETS = 4096;

    /**
     * Where an entry or a group is in Redis.
     *
     * @param bucket which of 4,096 shared fields records the time of its last eviction
     */
    public record Location(int partition, String key, int bucket) {}

    private final String keyPrefix;
    private final String prefix;
    private final List<String> bases;

    public KeyLayout(String keyPrefix, boolean cluster) {
        this.keyPrefix = keyPrefix;
        prefix = escape(keyPrefix, "%{}") + (keyPrefix.endsWith(":") ? "" : ":");
        bases = IntStream.range(0, cluster ? CLUSTER_PARTITIONS : 1)
                .mapToObj(partition -> prefix + "{" + (cluster ? tag(partition) : 0) + "}:")
                .toList();
    }

    /** The hash tag of a partition: the smallest number whose hash slot lies in that sixteenth of the slots. */
    private static int tag(int partition) {
        int slots = ClusterSlotHashUtil.SLOT_COUNT / CLUSTER_PARTITIONS;
        return IntStream.iterate(0, tag -> tag + 1)
                .filter(tag -> ClusterSlotHashUtil.calculateSlot(Integer.toString(tag)) / slots == partition)
                .findFirst()
                .orElseThrow();
    }

    /** The layout that the same application has with a cluster client, or with a plain one. */
    public KeyLayout withCluster(boolean cluster) {
        return new KeyLayout(keyPrefix, cluster);
    }

    public int partitions() {
        return bases.size();
    }

    /** Escapes a cache's name, so that nothing in it can be taken for a separator in a key or a message. */
    public static String name(String cache) {
        return escape(cache, "%:+ ");
    }

    /** Where an entry is, given the name of its cache as {@link #name} escapes it. */
    public Location entry(String name, Object key) {
        String path = name + ":" + Keys.print(key);
        long hash = hash(path);
        int partition = (int) (hash % bases.size());
        return new Location(partition, bases.get(partition) + "e:" + path, bucket(hash));
    }

    public List<Location> group(String group) {
        List<Location> locations = new ArrayList<>();
        for (int partition = 0; partition < bases.size(); partition++) {
            if (isIn(partition, group)) {
                locations.add(new Location(partition, group(partition, group), bucket(hash(group))));
            }
        }
        return locations;
    }

    public String group(int partition, String group) {
        return bases.get(partition) + GROUP + group;
    }

    /** A key group is only in the partition of its key, and any other group is in all. */
    public boolean isIn(int partition, String group) {
        return bases.size() == 1 || !KeyGroups.isKey(group) || partitionOfKey(group) == partition;
    }

    private int partitionOfKey(String keyGroup) {
        return locations(Change.evicting(keyGroup)).get(0).partition();
    }

    /** The partitions beside its own in which the eviction of a key can reach an entry with these groups, in order. */
    public List<Integer> otherPartitions(int own, List<String> groups) {
        if (bases.size() == 1) {
            return List.of();
        }
        BitSet partitions = new BitSet();
        for (String group : groups) {
            if (KeyGroups.isAnyKey(group)) {
                partitions.set(0, bases.size());
            } else if (KeyGroups.isKey(group)) {
                partitions.set(partitionOfKey(group));
            }
        }
        partitions.clear(own);
        return partitions.stream().boxed().toList();
    }

    /** The keys that a change touches: one for an entry, and one in every partition for a group. */
    public List<Location> locations(Change change) {
        if (change instanceof Change.EvictGroup evictGroup) {
            return group(evictGroup.group());
        }
        Change.Evict evict = (Change.Evict) change.removal();
        return List.of(entry(name(evict.cache()), evict.key()));
    }

    /** The buckets that record evictions of this entry: its own, and one for each of its groups. */
    public static List<Integer> buckets(Location entry, List<String> groups) {
        List<Integer> buckets = new ArrayList<>(List.of(entry.bucket));
        groups.forEach(group -> buckets.add(bucket(hash(group))));
        return buckets;
    }

    /** Writes a line with the bucket and the name of each group, as claim.lua reads them. */
    public static String bucketsAndNames(List<String> groups) {
        StringBuilder lines = new StringBuilder();
        groups.forEach(group ->
                lines.append(bucket(hash(group))).append(' ').append(group).append('\n'));
        return lines.toString();
    }

    public String roster(int partition) {
        return bases.get(partition) + ROSTER;
    }

    public String stamps(int partition) {
        return bases.get(partition) + STAMPS;
    }

    /**
     * Where the ledger of an upstream's budget is. The name must be in its relaxed form, so that nodes which write
     * {@code Main-DB} and {@code maindb} share one budget.
     */
    public Location ledger(String upstream) {
        int partition = (int) (hash(upstream) % bases.size());
        return new Location(partition, bases.get(partition) + "u:" + upstream, 0);
    }

    /** Where the nodes' answers to the question with this digest are. */
    public String survey(String digest) {
        return bases.get(0) + "q:" + digest;
    }

    /** Where one partition lists the scopes of an adopted cache that have been cleared of their old entries. */
    public String cleared(int partition, String cache) {
        return bases.get(partition) + "c:" + name(cache);
    }

    /** Where the secret behind the fingerprints of keys is. */
    public String secret() {
        return bases.get(0) + "secret";
    }

    /** The channel that every node subscribes to. */
    public String events() {
        return prefix + "events";
    }

    /** The channel for messages to one node. */
    public String inbox(String node) {
        return prefix + "node:" + node;
    }

    private static int bucket(long hash) {
        return (int) (hash / CLUSTER_PARTITIONS % BUCKETS);
    }

    private static long hash(String text) {
        CRC32 crc = new CRC32();
        crc.update(text.getBytes(UTF_8));
        return crc.getValue();
    }

    private static String escape(String text, String reserved) {
        String escaped = text;
        for (int i = text.length() - 1; i >= 0; i--) {
            char c = text.charAt(i);
            if (c < ' ' || reserved.indexOf(c) >= 0) {
                escaped = escaped.substring(0, i) + "%%%02X".formatted((int) c) + escaped.substring(i + 1);
            }
        }
        return escaped;
    }
}
