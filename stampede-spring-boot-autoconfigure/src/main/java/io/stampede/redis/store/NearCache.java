package io.stampede.redis.store;

import io.stampede.codec.CodecException;
import io.stampede.local.LocalStore;
import io.stampede.policy.Policy;
import io.stampede.redis.invalidation.NearCacheLease;
import io.stampede.redis.store.EntryReader.Found;
import io.stampede.store.Address;
import io.stampede.store.Entry;
import io.stampede.store.KeyState;
import io.stampede.store.Lifetime;
import io.stampede.store.Store.Lookup;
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

    private final LocalStore local;
    private final ValueEncoder encoder;
    private final StoreContext context;
    private final boolean enabled;
    /** This node's own upper limits, which also bind values that nodes with other settings wrote. */
    private final Lifetime longest;

    NearCache(LocalStore local, ValueEncoder encoder, Policy policy, StoreContext context) {
        this.local = local;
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

    /** Returns the newest of the values that this node can decode, with the tickets that are still good. */
    Lookup lookup(Object key, int partition, Found found) {
        Set<Long> tickets = found.tickets().isEmpty() ? Set.of() : new HashSet<>(found.tickets());
        List<StoredValue> values = new ArrayList<>(1);
        for (byte[] bytes : found.values()) {
            StoredValue value = StoredValue.read(bytes, found.serverTime(), found.sent(), longest);
            if (value != null) {
                values.add(value);
            }
        }
        values.sort(Comparator.comparingLong(value -> -value.lifetime().loadedAt()));
        for (StoredValue value : values) {
            try {
                byte[] payload = value.payload();
                Object content = enabled ? encoder.shareable(payload) : encoder.decode(payload);
                keep(
                        new Address(key, found.groups()),
                        partition,
                        found.sent(),
                        content,
                        value.lifetime(),
                        payload.length);
                return new Lookup(RedisEntry.found(content, value.lifetime(), found.version()), tickets);
            } catch (CodecException e) {
                log.debug("A value in Redis is not one that this node can read", e);
            }
        }
        Entry unreadable = found.version().isEmpty() ? null : RedisEntry.unreadable(found.version(), found.sent());
        return new Lookup(unreadable, tickets);
    }

    /**
     * Keeps a value that Redis held at some time after {@code since}, unless it may have been evicted since then. If
     * the near cache is off, only the value's timing is kept, for refreshes and reports.
     */
    void keep(Address address, int partition, long since, @Nullable Object content, Lifetime lifetime, int bytes) {
        KeyState keyState = local.peek(address.key());
        Entry known = keyState == null ? null : keyState.entry();
        // Each load draws its own jitter position, so an equal one means that this timing is kept already.
        if (!enabled
                && known != null
                && known.jitterPosition() == lifetime.jitterPosition()
                && known.validity().isNotEvicted()) {
            return;
        }
        NearCacheLease nearCacheLease = context.nearCacheLeases().get(partition);
        List<String> groups = new ArrayList<>(address.groups());
        groups.add(nearCacheLease.group());
        boolean kept = local.hold(
                new Address(address.key(), groups),
                since,
                validity -> enabled
                        ? RedisEntry.inProcess(
                                content, lifetime, new Validities.NearCopy(validity, nearCacheLease), bytes)
                        : new Entry(null, lifetime, new Validities.TimingOnly(validity)));
        if (kept && enabled) {
            context.memory().charge(local.peek(address.key()), bytes);
        }
    }
}
