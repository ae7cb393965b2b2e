package io.stampede.redis.store;

import io.stampede.core.concurrent.Entropy;
import io.stampede.core.concurrent.Futures;
import io.stampede.core.concurrent.WaitStrategy;
import io.stampede.core.store.Address;
import io.stampede.core.store.Entry;
import io.stampede.core.store.Store.Lookup;
import io.stampede.redis.client.CommandExecutor;
import io.stampede.redis.client.RedisContext;
import io.stampede.redis.eviction.EvictionFeed;
import io.stampede.redis.protocol.KeyLayout;
import io.stampede.redis.protocol.KeyLayout.Location;
import io.stampede.redis.store.EntryReader.RawEntry;
import io.stampede.redis.store.EntryReader.Wanted;
import io.stampede.redis.store.Validities.OnlyCopy;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Looks up one store's keys: in Redis if their partition is online, and otherwise, or if that read fails, in the {@link
 * OfflineStore}. The keys in one partition succeed or fail together, apart from the others. The class has no lock.
 */
final class Lookups {

    /** One key of a call. The future of its partition's read publishes the fields that the reply sets. */
    private static final class KeyRead {
        final Address address;
        final Location location;

        /** Set at once if the partition is offline. */
        @Nullable
        Lookup lookup;

        @Nullable
        RawEntry found;

        /** The value that only this process held when the reply came. */
        @Nullable
        OnlyCopy onlyCopy;

        KeyRead(Address address, Location location) {
            this.address = address;
            this.location = location;
        }
    }

    private final String name;
    private final EntryReader reader;
    private final NearCache nearCache;
    private final GroupTokens groupTokens;
    private final OfflineStore offline;
    private final StoreContext context;
    private final RedisContext redis;

    /** @param name the cache's name, as {@link KeyLayout#name} escapes it */
    Lookups(
            String name,
            EntryReader reader,
            NearCache nearCache,
            GroupTokens groupTokens,
            OfflineStore offline,
            StoreContext context) {
        this.name = name;
        this.reader = reader;
        this.nearCache = nearCache;
        this.groupTokens = groupTokens;
        this.offline = offline;
        this.context = context;
        redis = context.redis();
    }

    /** @param claims whether Redis may grant a ticket for each entry that it finds absent */
    CompletableFuture<List<Lookup>> read(List<Address> addresses, boolean claims, WaitStrategy waitStrategy) {
        redis.onUse().run();
        long began = context.time().now();
        List<KeyRead> keys = new ArrayList<>(addresses.size());
        List<KeyRead> online = new ArrayList<>(addresses.size());
        for (Address address : addresses) {
            KeyRead key = new KeyRead(address, redis.layout().entry(name, address.key()));
            keys.add(key);
            if (redis.partition(key.location.partition()).isOnline()) {
                online.add(key);
            } else {
                key.lookup = offline.read(address);
            }
        }
        CompletableFuture<?> replies = CommandExecutor.byPartition(
                online, key -> key.location.partition(), (partition, part) -> send(partition, part, claims, began));
        return waitStrategy
                .awaitStore(replies)
                .handle((ignored, failure) -> lookupsOf(keys))
                .thenCompose(lookups -> awaitLeases(keys, lookups, began, waitStrategy));
    }

    private CompletableFuture<?> send(int partition, List<KeyRead> keys, boolean claims, long now) {
        boolean mayClaim = claims && !redis.partition(partition).isStalled();
        List<Wanted> wanted = new ArrayList<>(keys.size());
        for (KeyRead key : keys) {
            // A claim's arguments would only slow down a read that is all but sure to hit.
            wanted.add(
                    mayClaim && !nearCache.knowsFreshValue(key.address.key(), now)
                            ? new Wanted(key.location, key.address.groups(), Entropy.nextId())
                            : new Wanted(key.location, nearCache.expectedGroups(key.address), 0));
        }
        CompletableFuture<List<RawEntry>> read = reader.read(wanted);
        if (redis.layout().partitions() > 1) {
            read = read.thenCompose(entries -> groupTokens.verify(partition, entries));
        }
        return read.thenCompose(entries -> {
            List<CompletableFuture<?>> heard = new ArrayList<>(0);
            for (int i = 0; i < keys.size(); i++) {
                KeyRead key = keys.get(i);
                OnlyCopy held = nearCache.onlyCopy(key.address.key());
                key.found = entries.get(i);
                key.onlyCopy = held;
                if (held != null) {
                    heard.add(nearCache.whenHeard(partition, entries.get(i), held));
                }
            }
            return Futures.all(heard);
        });
    }

    private List<Lookup> lookupsOf(List<KeyRead> keys) {
        List<Lookup> lookups = new ArrayList<>(keys.size());
        for (KeyRead key : keys) {
            if (key.found != null) {
                lookups.add(nearCache.lookup(key.address, key.location.partition(), key.found, key.onlyCopy));
            } else {
                lookups.add(key.lookup != null ? key.lookup : offline.readAfterFailure(key.address));
            }
        }
        return lookups;
    }

    /**
     * Lets a caller wait out a short stall of Redis, in which near copies are kept but may not be served. If Redis has not
     * answered for a key whose copy is fresh, and the copy's lease has only just lapsed, this waits a moment for its renewal,
     * and then takes the copy. Most stalls are short, and without the wait every key in use would be loaded.
     *
     * @param began when the caller began to wait for Redis
     */
    private CompletableFuture<List<Lookup>> awaitLeases(
            List<KeyRead> keys, List<Lookup> lookups, long began, WaitStrategy waitStrategy) {
        List<Integer> awaited = new ArrayList<>(0);
        Map<EvictionFeed, CompletableFuture<?>> renewals = new HashMap<>(0);
        for (int i = 0; i < keys.size(); i++) {
            KeyRead key = keys.get(i);
            if (key.found == null) {
                long now = context.time().now();
                EvictionFeed feed = context.feeds().get(key.location.partition());
                long wait = Math.min(feed.renewalExpectedFor(now), began + context.longestWaitForLease() - now);
                if (wait > 0 && nearCache.holdsFreshCopy(key.address.key(), now)) {
                    awaited.add(i);
                    renewals.computeIfAbsent(feed, unused -> feed.whenServingCopies(wait));
                }
            }
        }
        if (awaited.isEmpty()) {
            return CompletableFuture.completedFuture(lookups);
        }
        return waitStrategy
                .awaitStore(Futures.all(List.copyOf(renewals.values())))
                .thenApply(ignored -> {
                    for (int index : awaited) {
                        Entry copy = offline.read(keys.get(index).address).entry();
                        if (copy != null) {
                            lookups.set(index, new Lookup(copy, Set.of()));
                        }
                    }
                    return lookups;
                });
    }
}
