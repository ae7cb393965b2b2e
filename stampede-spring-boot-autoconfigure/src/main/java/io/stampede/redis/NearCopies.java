package io.stampede.redis;

import io.stampede.engine.Address;
import io.stampede.engine.Entry;
import io.stampede.engine.Lifetime;
import io.stampede.engine.Slot;
import io.stampede.engine.Store.Lookup;
import io.stampede.engine.Store.Ticket;
import io.stampede.local.LocalStore;
import io.stampede.policy.Policy;
import io.stampede.redis.Reader.Found;
import io.stampede.redis.codec.CodecException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** Turns what one store finds in Redis into entries, and keeps what it may of them in this process. */
final class NearCopies {

    private static final Log log = LogFactory.getLog(NearCopies.class);

    private final LocalStore local;
    private final Packer packer;
    private final Fleet fleet;
    private final boolean enabled;
    private final Lifetime longest;

    NearCopies(LocalStore local, Packer packer, Policy policy, Fleet fleet) {
        this.local = local;
        this.packer = packer;
        this.fleet = fleet;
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
                Object content = enabled ? packer.shareable(payload) : packer.decode(payload);
                keep(
                        new Address(key, found.groups()),
                        partition,
                        found.sent(),
                        content,
                        value.lifetime(),
                        payload.length);
                return new Lookup(new RedisEntry(content, value.lifetime(), Guards.NEVER, found.version(), 0), tickets);
            } catch (CodecException e) {
                log.debug("A value in Redis is not one that this node can read", e);
            }
        }
        Entry nothing = found.version().isEmpty()
                ? null
                : new RedisEntry(null, new Lifetime(found.sent(), 0, 0, 0, 0), Guards.NEVER, found.version(), 0);
        return new Lookup(nothing, tickets);
    }

    /** Keeps a value that Redis held at some time after {@code since}; without near copies, only its timing. */
    void keep(Address address, int partition, long since, @Nullable Object content, Lifetime lifetime, int bytes) {
        Slot slot = local.peek(address.key());
        Entry known = slot == null ? null : slot.entry();
        if (!enabled
                && known != null
                && known.draw() == lifetime.draw()
                && known.guard().isCurrent()) {
            return;
        }
        Trust trust = fleet.trusts().get(partition);
        List<String> groups = new ArrayList<>(address.groups());
        groups.add(trust.group());
        boolean kept = local.hold(
                new Address(address.key(), groups),
                since,
                guard -> enabled
                        ? new RedisEntry(content, lifetime, new Guards.Trusted(guard, trust), "", bytes)
                        : new Entry(null, lifetime, new Guards.Remembered(guard)));
        if (kept && enabled) {
            fleet.memory().charge(local.peek(address.key()), bytes);
        }
    }

    /** Stores a value for the rest of this spell offline, if its local ticket is good. */
    boolean keepOffline(Ticket ticket, long spell, @Nullable Object content, Lifetime lifetime, int bytes) {
        boolean kept = local.write(
                ticket,
                guard -> new RedisEntry(content, lifetime, new Guards.Offline(guard, fleet.link(), spell), "", bytes));
        if (kept) {
            fleet.memory().charge(local.peek(ticket.address().key()), bytes);
        }
        return kept;
    }
}
