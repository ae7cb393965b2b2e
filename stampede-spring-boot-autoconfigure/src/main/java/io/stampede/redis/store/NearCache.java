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
import io.stampede.store.Store.Ticket;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** Turns what one store finds in Redis into entries, and keeps what it may of them in this process. */
final class NearCache {

    private static final Log log = LogFactory.getLog(NearCache.class);

    private final LocalStore local;
    private final ValueEncoder encoder;
    private final StoreContext context;
    private final boolean enabled;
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

    /** The newest value that this node can read. With none, an entry that is never served carries the version. */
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
                return new Lookup(
                        new RedisEntry(content, value.lifetime(), Validities.NEVER, found.version(), 0), tickets);
            } catch (CodecException e) {
                log.debug("A value in Redis is not one that this node can read", e);
            }
        }
        Entry nothing = found.version().isEmpty()
                ? null
                : new RedisEntry(null, new Lifetime(found.sent(), 0, 0, 0, 0), Validities.NEVER, found.version(), 0);
        return new Lookup(nothing, tickets);
    }

    /** Keeps a value that Redis held at some time after {@code since}; without near copies, only its timing. */
    void keep(Address address, int partition, long since, @Nullable Object content, Lifetime lifetime, int bytes) {
        KeyState keyState = local.peek(address.key());
        Entry known = keyState == null ? null : keyState.entry();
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
                        ? new RedisEntry(content, lifetime, new Validities.Trusted(validity, nearCacheLease), "", bytes)
                        : new Entry(null, lifetime, new Validities.Remembered(validity)));
        if (kept && enabled) {
            context.memory().charge(local.peek(address.key()), bytes);
        }
    }

    /** Stores a value for the rest of this spell offline, if its local ticket is good. */
    boolean keepOffline(Ticket ticket, long connectionEpoch, @Nullable Object content, Lifetime lifetime, int bytes) {
        boolean kept = local.write(
                ticket,
                validity -> new RedisEntry(
                        content,
                        lifetime,
                        new Validities.Offline(validity, context.availability(), connectionEpoch),
                        "",
                        bytes));
        if (kept) {
            context.memory().charge(local.peek(ticket.address().key()), bytes);
        }
        return kept;
    }
}
