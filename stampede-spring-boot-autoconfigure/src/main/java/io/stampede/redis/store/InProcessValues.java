package io.stampede.redis.store;

import io.stampede.core.store.Address;
import io.stampede.core.store.Entry;
import io.stampede.core.store.Lifetime;
import io.stampede.core.store.Store.Claim;
import io.stampede.core.store.Store.Write;
import io.stampede.core.store.Validity;
import io.stampede.redis.eviction.EvictionFeed;
import io.stampede.redis.store.EntryReader.Found;
import io.stampede.redis.store.Validities.NearCopy;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one store's values that Redis cannot hold. Each takes the place of its key's near copy, so it is bounded and
 * evicted like one. Unlike a near copy it cannot be fetched again, so it outlives the near-cache lease, and {@link
 * InProcessValidity} says when it may be served.
 */
final class InProcessValues {

    /** Makes {@link HeldEntries#hold} skip its check for evictions. */
    private static final long WHATEVER_WAS_EVICTED = Long.MAX_VALUE;

    private final HeldEntries entries;
    private final boolean nearCache;
    private final List<EvictionFeed> feeds;

    InProcessValues(HeldEntries entries, boolean nearCache, List<EvictionFeed> feeds) {
        this.entries = entries;
        this.nearCache = nearCache;
        this.feeds = feeds;
    }

    /** Keeps the value of a load whose write Redis accepted at some time after {@code since}. */
    void keep(Write write, int partition, long since, InProcessValidity validity) {
        Address address = write.ticket().address();
        Entry entry = new Entry(write.prepared().content(), write.lifetime(), validity);
        Predicate<@Nullable Entry> isOlder = held -> !validity.isSupersededBy(InProcessValidity.of(held));
        EvictionFeed lease = feeds.get(partition);
        boolean asNearCopy = servesNearCopies(lease, since)
                && entries.hold(NearCopy.address(address, lease), since, isOlder, groups -> {
                    validity.follow(new NearCopy(groups, lease));
                    return entry;
                });
        if (!asNearCopy) {
            keepUntilChecked(address, isOlder, entry, validity);
        }
    }

    /** Keeps the value of a put. It is not served until a read has found the put's token in Redis. */
    void keepPut(Address address, ValueEncoder.InProcess value, Lifetime lifetime) {
        InProcessValidity validity =
                new InProcessValidity(new Marker(value.token(), 0, 0), InProcessValidity.Written.UNCONFIRMED);
        keepUntilChecked(address, held -> true, new Entry(value.content(), lifetime, validity), validity);
    }

    private void keepUntilChecked(
            Address address, Predicate<@Nullable Entry> replaces, Entry entry, InProcessValidity validity) {
        entries.hold(address, WHATEVER_WAS_EVICTED, replaces, groups -> {
            validity.follow(new Validities.TimingOnly(groups));
            return entry;
        });
    }

    /** The held entry for the call that made this read, or null if it is of another kind or has been evicted. */
    @Nullable
    RedisEntry find(Object key, int partition, Found found, @Nullable Entry held) {
        InProcessValidity validity = InProcessValidity.of(held);
        Lifetime lifetime = held == null || validity == null ? null : validity.check(found, held.lifetime());
        if (held == null || validity == null || lifetime == null) {
            return null;
        }
        EvictionFeed lease = feeds.get(partition);
        long since = found.sent();
        if (servesNearCopies(lease, since) && validity.isVouchedForBy(found.marker()) && !validity.isServable(since)) {
            // Hits can see this validity already, so it changes only once the check for evictions has passed.
            AtomicReference<Validity> renewed = new AtomicReference<>(Validities.NEVER);
            Address address = NearCopy.address(new Address(key, found.groups()), lease);
            if (entries.hold(address, since, present -> present == held, groups -> {
                renewed.set(new NearCopy(groups, lease));
                return held;
            })) {
                validity.follow(renewed.get());
            }
        }
        return RedisEntry.found(held.content(), lifetime, found.version(), validity);
    }

    /**
     * Whether this process has gained a value since the claim's caller looked. Redis cannot tell, because such a value
     * does not change the entry's version.
     */
    boolean isRefreshed(Claim claim) {
        InProcessValidity validity = entries.inProcess(claim.ticket().address().key());
        return validity != null && validity != RedisEntry.inProcessSeenBy(claim.seen());
    }

    private boolean servesNearCopies(EvictionFeed lease, long now) {
        return nearCache && lease.servesCopies(now);
    }
}
