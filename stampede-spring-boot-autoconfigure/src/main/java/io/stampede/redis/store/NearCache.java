package io.stampede.redis.store;

import io.stampede.core.policy.Policy;
import io.stampede.core.store.Address;
import io.stampede.core.store.Entry;
import io.stampede.core.store.Lifetime;
import io.stampede.core.store.Store.Lookup;
import io.stampede.core.store.Store.Write;
import io.stampede.objects.codec.CodecException;
import io.stampede.redis.eviction.EvictionFeed;
import io.stampede.redis.store.EntryReader.Found;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** Decodes what one store finds in Redis, and keeps <em>near copies</em> of it in this process for later hits. */
final class NearCache {

    private static final Log log = LogFactory.getLog(NearCache.class);

    private final HeldEntries entries;
    private final ValueEncoder encoder;
    private final InProcessValues inProcess;
    private final StoreContext context;
    private final boolean enabled;
    /** This node's own upper limits, which also bind values that nodes with other settings wrote. */
    private final Lifetime longest;

    NearCache(
            HeldEntries entries, ValueEncoder encoder, InProcessValues inProcess, Policy policy, StoreContext context) {
        this.inProcess = inProcess;
        this.entries = entries;
        this.encoder = encoder;
        this.context = context;
        enabled = policy.nearCache();
        long ttl = policy.ttl().toNanos();
        longest = new Lifetime(
                0,
                ttl,
                ttl + policy.longestStaleWindow().toNanos(),
                (double) policy.maxDelta().toNanos(),
                0);
    }

    /**
     * Returns the newest value among those in Redis that this node can decode and the one that it may hold in its
     * process, with the tickets that are still good.
     */
    Lookup lookup(Object key, int partition, Found found) {
        Set<Long> tickets = found.tickets().isEmpty() ? Set.of() : new HashSet<>(found.tickets());
        Entry held = entries.get(key);
        InProcessValidity seen = InProcessValidity.of(held);
        Entry own = inProcess.find(key, partition, found, held);
        for (StoredValue value : newestFirst(found)) {
            if (own != null && own.lifetime().loadedAt() >= value.lifetime().loadedAt()) {
                break;
            }
            try {
                byte[] payload = value.payload();
                Object content = enabled ? encoder.shareable(payload) : encoder.decode(payload);
                keep(new Address(key, found.groups()), partition, found.sent(), content, value.lifetime(), seen);
                RedisEntry entry = RedisEntry.found(content, value.lifetime(), found.version(), seen);
                return new Lookup(
                        enabled ? entry : entry.decodedAgainBy(encoder.decoder(payload), payload.length), tickets);
            } catch (CodecException e) {
                log.debug("A value in Redis is not one that this node can read", e);
            }
        }
        boolean seenAny = seen != null || !found.version().isEmpty();
        return new Lookup(
                own == null && seenAny ? RedisEntry.unusable(found.version(), found.sent(), seen) : own, tickets);
    }

    private List<StoredValue> newestFirst(Found found) {
        List<StoredValue> values = new ArrayList<>(1);
        for (byte[] bytes : found.values()) {
            StoredValue value = StoredValue.read(bytes, found.serverTime(), found.sent(), longest);
            if (value != null) {
                values.add(value);
            }
        }
        values.sort(Comparator.comparingLong(value -> -value.lifetime().loadedAt()));
        return values;
    }

    /** Keeps a value that this node has written to Redis at some time after {@code since}. */
    void keepWritten(Write write, int partition, long since) {
        Address address = write.ticket().address();
        keep(address, partition, since, write.prepared().content(), write.lifetime(), entries.inProcess(address.key()));
    }

    /**
     * Keeps a value that Redis held at some time after {@code since}, unless it may have been evicted since then. If
     * the near cache is off, only the value's timing is kept, for refreshes and reports.
     *
     * @param replaces the value in this process that is known to be older. Any other has come meanwhile, and stays,
     *     because it would take a load to get it back.
     */
    private void keep(
            Address address,
            int partition,
            long since,
            @Nullable Object content,
            Lifetime lifetime,
            @Nullable InProcessValidity replaces) {
        Entry known = enabled ? null : entries.get(address.key());
        // Each load draws its own jitter position, so an equal one means that this timing is kept already.
        if (known != null
                && known.jitterPosition() == lifetime.jitterPosition()
                && known.validity().isNotEvicted()) {
            return;
        }
        EvictionFeed feed = context.feeds().get(partition);
        entries.hold(
                Validities.NearCopy.address(address, feed),
                since,
                held -> InProcessValidity.of(held) == null || InProcessValidity.of(held) == replaces,
                groups -> enabled
                        ? new Entry(content, lifetime, new Validities.NearCopy(groups, feed))
                        : new Entry(null, lifetime, new Validities.TimingOnly(groups)));
    }
}
