package io.stampede.redis.store;

import io.stampede.core.concurrent.Futures;
import io.stampede.core.local.LocalBackend.ConditionalValue;
import io.stampede.core.local.LocalStore;
import io.stampede.core.policy.Policy;
import io.stampede.core.store.Address;
import io.stampede.core.store.Change;
import io.stampede.core.store.Entry;
import io.stampede.core.store.KeyState;
import io.stampede.core.store.LateGroups;
import io.stampede.core.store.Lifetime;
import io.stampede.core.store.Store.Claim;
import io.stampede.core.store.Store.Lookup;
import io.stampede.core.store.Store.Write;
import io.stampede.core.store.Validity;
import io.stampede.objects.codec.CodecException;
import io.stampede.objects.key.KeyGroups;
import io.stampede.redis.eviction.EvictionFeed;
import io.stampede.redis.eviction.EvictionFeed.Position;
import io.stampede.redis.store.EntryReader.RawEntry;
import io.stampede.redis.store.Validities.NearCopy;
import io.stampede.redis.store.Validities.OnlyCopy;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * Decodes what one store finds in Redis, and keeps <em>near copies</em> of it in this process for later hits.
 *
 * <p>A value that Redis cannot hold takes the place of its key's near copy, and is bounded, evicted and hit like one. A
 * call that cannot hit it, as without a lease, reads the entry in Redis. That reply says how many evictions there have
 * been, and the value serves the call if it is still here once the {@link EvictionFeed} has applied so many.
 *
 * <p>Replies are handled on many threads, so an older value may arrive after a newer one. That is harmless for a near
 * copy, but a value that only this process has would be lost, and loaded again. So the store's lock on a key makes
 * looking at its entry and replacing it one step. The class has no lock of its own.
 */
final class NearCache {

    private static final Log log = LogFactory.getLog(NearCache.class);

    private final LocalStore local;
    private final ValueEncoder encoder;
    private final StoreContext context;
    private final boolean enabled;
    /** This node's own upper limits, which also bind values that nodes with other settings wrote. */
    private final Lifetime longest;

    private volatile boolean hasOnlyCopies;
    private volatile boolean hasLateGroups;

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

    /** Whether the store has ever kept a value that Redis cannot hold. Until then its reads do no work for those. */
    boolean hasOnlyCopies() {
        return hasOnlyCopies;
    }

    /** The validity of the key's entry if its value is one that Redis cannot hold, and otherwise null. */
    @Nullable
    OnlyCopy onlyCopy(Object key) {
        return hasOnlyCopies ? OnlyCopy.of(held(key)) : null;
    }

    /** Whether Redis had a value for the key that is still fresh, as far as this node knows. */
    boolean knowsFreshValue(Object key, long now) {
        Entry held = held(key);
        return held != null && held.isUsable(0, now);
    }

    /** Whether the key has a fresh near copy, which needs only its lease to be served. */
    boolean holdsFreshCopy(Object key, long now) {
        Entry held = held(key);
        return held != null && held.validity() instanceof NearCopy && knowsFreshValue(key, now);
    }

    /** The key's entry, whether or not it may be served. */
    private @Nullable Entry held(Object key) {
        KeyState keyState = local.peek(key);
        return keyState == null ? null : keyState.entry();
    }

    /**
     * Whether this process has gained a value since the claim's caller looked. Redis cannot tell, because a value that it
     * does not hold leaves the entry's version as it is.
     */
    boolean hasGainedValue(Claim claim) {
        OnlyCopy present = onlyCopy(claim.ticket().address().key());
        return present != null && present != RedisEntry.inProcessSeenBy(claim.seen());
    }

    /** The groups that a read should name. Those that the entry had last time spare it a second call. */
    List<String> expectedGroups(Address address) {
        Entry held = hasLateGroups ? held(address.key()) : null;
        return held == null
                ? address.groups()
                : Stream.concat(address.groups().stream(), held.validity().groupNames().stream())
                        .distinct()
                        .toList();
    }

    /** The feeds that bring the evictions of an entry in this partition. Its own comes first. */
    private List<EvictionFeed> feedsOf(int partition, List<String> lateGroups) {
        List<EvictionFeed> feeds = new ArrayList<>(1);
        feeds.add(context.feeds().get(partition));
        if (!lateGroups.isEmpty()) {
            context.redis()
                    .layout()
                    .otherPartitions(partition, lateGroups)
                    .forEach(other -> feeds.add(context.feeds().get(other)));
        }
        return feeds;
    }

    /** Completes when every eviction that had returned before this read has been applied here, or a lease has passed. */
    CompletableFuture<?> whenHeard(int partition, RawEntry found, OnlyCopy held) {
        List<CompletableFuture<?>> heard = new ArrayList<>(0);
        unheard(partition, found, held).forEach((feed, position) -> heard.add(feed.whenHeard(position, found.sent())));
        return Futures.all(heard);
    }

    /** The feeds that may still bring such an eviction, with how far each must come. Only its own partition has said. */
    private Map<EvictionFeed, Position> unheard(int partition, RawEntry found, OnlyCopy held) {
        Map<EvictionFeed, Position> unheard = new HashMap<>(0);
        Position position = found.position();
        for (EvictionFeed feed : feedsOf(partition, hasLateGroups ? held.groupNames() : List.of())) {
            if (!feed.hasHeard(position, found.sent())
                    && !feed.servesCopies(context.time().now())) {
                unheard.put(feed, position);
            }
            position = Position.UNKNOWN;
        }
        return unheard;
    }

    /**
     * Returns the newest value among those in Redis that this node can decode and the one that it may hold in its
     * process, with the tickets that are still good.
     *
     * @param seen what {@link #onlyCopy} gave when the reply came
     */
    Lookup lookup(Address address, int partition, RawEntry found, @Nullable OnlyCopy seen) {
        Object key = address.key();
        if (!hasLateGroups && found.groups().size() > address.groups().size()) {
            hasLateGroups = true;
        }
        Set<Long> tickets = found.tickets().isEmpty() ? Set.of() : new HashSet<>(found.tickets());
        // The feed is asked first, because it applies an eviction before it counts it.
        Entry held = seen != null && unheard(partition, found, seen).isEmpty() ? held(key) : null;
        Entry own = seen != null
                        && held != null
                        && OnlyCopy.of(held) == seen
                        && held.validity().isNotEvicted()
                ? RedisEntry.found(held.content(), held.lifetime(), seen.groupNames(), found.version(), seen)
                : null;
        for (StoredValue value : newestFirst(found)) {
            if (own != null && own.lifetime().loadedAt() >= value.lifetime().loadedAt()) {
                break;
            }
            try {
                byte[] payload = value.payload();
                Object content = enabled ? encoder.shareable(payload) : encoder.decode(payload);
                keepFound(key, partition, found, content, value.lifetime(), seen);
                RedisEntry entry = RedisEntry.found(content, value.lifetime(), found.groups(), found.version(), seen);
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

    /** The near cache's own generations serve for every group but those that the eviction of a key reaches. */
    private void keepFound(
            Object key,
            int partition,
            RawEntry found,
            @Nullable Object content,
            Lifetime lifetime,
            @Nullable OnlyCopy seen) {
        List<String> groups = found.groups();
        LateGroups late = LateGroups.NONE;
        if (groups.size() > 1 && groups.stream().anyMatch(NearCache::followsKeys)) {
            hasLateGroups = true;
            late = new LateGroups(
                    groups.stream().filter(NearCache::followsKeys).toList(), found.sent(), Lifetime.NO_RELOAD);
            groups = groups.stream().filter(group -> !followsKeys(group)).toList();
        }
        keep(new Address(key, groups), late, partition, found.sent(), content, lifetime, seen);
    }

    private static boolean followsKeys(String group) {
        return KeyGroups.isKey(group) || KeyGroups.isAnyKey(group);
    }

    private List<StoredValue> newestFirst(RawEntry found) {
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

    /**
     * Keeps the value of a load, which no eviction had overtaken at some time after {@code since}.
     *
     * @param began when the load got its ticket
     */
    void keepWritten(Write write, int partition, long began, long since) {
        Address address = write.ticket().address();
        Object content = write.prepared().content();
        if (!write.late().names().isEmpty()) {
            hasLateGroups = true;
        }
        if (!(write.prepared() instanceof ValueEncoder.InProcess)) {
            keep(address, write.late(), partition, since, content, write.lifetime(), onlyCopy(address.key()));
            return;
        }
        hasOnlyCopies = true;
        List<EvictionFeed> feeds = feedsOf(partition, write.late().names());
        local.hold(
                NearCopy.address(address, feeds),
                write.late(),
                since,
                held -> !(held != null && held.validity() instanceof OnlyCopy other && other.supersedes(began)),
                groups -> new Entry(content, write.lifetime(), new OnlyCopy(asNearCopy(groups, feeds), began)));
    }

    /**
     * What a put changes in this process. A value that Redis holds is read from there. Any other is put here, unless an
     * eviction of its key has arrived since the put or its transaction began, since that eviction may be the later one.
     */
    Change inProcess(Change.Put put, int partition, long sent) {
        if (!(put.prepared() instanceof ValueEncoder.InProcess)) {
            return put.removal();
        }
        hasOnlyCopies = true;
        List<EvictionFeed> feeds = feedsOf(partition, List.of());
        return new Change.Put(
                put.cache(),
                local,
                NearCopy.address(put.address(), feeds),
                new ConditionalValue(put.prepared().content(), groups -> new OnlyCopy(asNearCopy(groups, feeds), sent)),
                put.lifetime(),
                Objects.requireNonNullElse(put.began(), sent));
    }

    private Validity asNearCopy(Validity groups, List<EvictionFeed> feeds) {
        if (!enabled) {
            return new Validities.TimingOnly(groups);
        }
        Validity copy = groups;
        for (EvictionFeed feed : feeds) {
            copy = new NearCopy(copy, feed);
        }
        return copy;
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
            LateGroups late,
            int partition,
            long since,
            @Nullable Object content,
            Lifetime lifetime,
            @Nullable OnlyCopy replaces) {
        Entry known = enabled ? null : held(address.key());
        if (known != null
                && known.isFromSameLoadAs(lifetime)
                && known.validity().isNotEvicted()) {
            return;
        }
        List<EvictionFeed> feeds = feedsOf(partition, late.names());
        local.hold(
                NearCopy.address(address, feeds),
                late,
                since,
                held -> OnlyCopy.of(held) == null || OnlyCopy.of(held) == replaces,
                groups -> new Entry(enabled ? content : null, lifetime, asNearCopy(groups, feeds)));
    }
}
