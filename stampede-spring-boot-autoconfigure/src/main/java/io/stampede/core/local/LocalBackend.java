package io.stampede.core.local;

import io.stampede.core.concurrent.Futures;
import io.stampede.core.concurrent.Time;
import io.stampede.core.policy.Policy;
import io.stampede.core.store.Backend;
import io.stampede.core.store.Change;
import io.stampede.core.store.Counts;
import io.stampede.core.store.Entry;
import io.stampede.core.store.LateGroups;
import io.stampede.core.store.Store;
import io.stampede.core.store.Validity;
import io.stampede.objects.copy.ValueCopier;
import io.stampede.objects.key.Keys;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.ForkJoinPool;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The stores of one process, and the evictions that reach them. */
public final class LocalBackend implements Backend {

    /** Keeps each sweep short, because it shares the timer's thread with the renewal of leases. */
    private static final int KEYS_PER_SWEEP = 50_000;

    /** The value of a put that may be served only under a further condition, beside that of its groups. */
    public record ConditionalValue(@Nullable Object content, UnaryOperator<Validity> condition)
            implements Store.PreparedValue {
        @Override
        public @Nullable String refusal() {
            return null;
        }
    }

    private final Time time;
    private final ValueCopier copier;
    private final MemoryBound memory;
    private final EvictionFence fence;
    private final Dependents dependents;
    private final Map<String, List<LocalStore>> stores = new ConcurrentHashMap<>();
    private final List<LocalBackend> sections = new CopyOnWriteArrayList<>();

    /** By the name of a cache. See {@link #relayEvictions}. */
    private final Map<String, Function<List<Change>, CompletableFuture<?>>> relays = new ConcurrentHashMap<>();

    /** @param maxBytes the estimated heap that the keys and values of all its stores may take together */
    public LocalBackend(Time time, ValueCopier copier, long maxBytes) {
        this(time, copier, maxBytes, ForkJoinPool.commonPool());
    }

    LocalBackend(Time time, ValueCopier copier, long maxBytes, Executor background) {
        this(time, copier, new MemoryBound(maxBytes, background), new Dependents(time));
    }

    private LocalBackend(Time time, ValueCopier copier, MemoryBound memory, Dependents dependents) {
        this.time = time;
        this.copier = copier;
        this.memory = memory;
        fence = new EvictionFence(time);
        this.dependents = dependents;
    }

    /**
     * Another backend of this process, with a memory limit of its own. An eviction in one of the two reaches only those
     * entries in the other that have it among their {@link LateGroups}.
     */
    public LocalBackend newPeer(long maxBytes) {
        return new LocalBackend(time, copier, new MemoryBound(maxBytes, ForkJoinPool.commonPool()), dependents);
    }

    /** Like {@link #newPeer}, but it shares this one's memory and its sweep. */
    public LocalBackend newSection() {
        LocalBackend section = new LocalBackend(time, copier, memory, dependents);
        sections.add(section);
        return section;
    }

    @Override
    public LocalStore open(String cache, Policy policy, Type valueType, Counts counts) {
        return open(cache, policy, counts, null);
    }

    /** Opens a store that serves only under the condition, which is null if only this process evicts from it. */
    public LocalStore open(String cache, Policy policy, Counts counts, @Nullable ServingCondition condition) {
        LocalStore store = new LocalStore(cache, policy, counts, condition, fence, dependents, copier, memory, time);
        fence.keepFor(policy.replicaLag().toNanos());
        counts.setMemoryLimit(memory.limit());
        stores.computeIfAbsent(cache, unused -> new CopyOnWriteArrayList<>()).add(store);
        return store;
    }

    /** If this backend holds the cache, its evictions go to the relay from now on, since entries there depend on it. */
    public void relayEvictions(String cache, Function<List<Change>, CompletableFuture<?>> relay) {
        if (stores.containsKey(cache)) {
            relays.putIfAbsent(cache, relay);
        }
    }

    @Override
    public CompletableFuture<?> apply(List<Change> changes) {
        applyHere(changes);
        return relays.isEmpty() ? Futures.DONE : sendToRelays(changes);
    }

    private CompletableFuture<?> sendToRelays(List<Change> changes) {
        Map<Function<List<Change>, CompletableFuture<?>>, List<Change>> batches = new HashMap<>();
        for (Change change : changes) {
            Change removal = change.removal() instanceof Change.Evict evict
                    ? new Change.Evict(evict.cache(), Keys.printable(evict.key()))
                    : change;
            String cache = change.cacheName();
            if (cache != null && relays.containsKey(cache)) {
                batches.computeIfAbsent(relays.get(cache), unused -> new ArrayList<>())
                        .add(removal);
            }
        }
        List<CompletableFuture<?>> sent = new ArrayList<>();
        batches.forEach((relay, batch) -> sent.add(relay.apply(batch)));
        return Futures.all(sent);
    }

    /** The monitor keeps other changes from coming between a put's check and its write, where an older put would win. */
    private synchronized void applyHere(List<Change> changes) {
        // Check all puts before applying anything, or a transaction's own evictions would make its puts seem outdated.
        List<Change> checked = new ArrayList<>(changes);
        checked.replaceAll(change -> change instanceof Change.Put put && isOutdated(put) ? put.removal() : change);
        checked.forEach(this::apply);
    }

    /** A put is outdated if its key may have been evicted since its transaction began. It then only evicts. */
    private static boolean isOutdated(Change.Put put) {
        Long began = put.began();
        return began != null && ((LocalStore) put.store()).mayHaveEvicted(put.address(), began);
    }

    /** Removes a group's entries as a precaution. Nothing says that their data has changed, as an eviction does. */
    public synchronized void drop(String group) {
        fence.dropGroup(group);
        dependents.missedEvictions();
    }

    /** The eviction of a key group also removes this process's entry of that key. */
    public synchronized void apply(Change given) {
        Change change = given instanceof Change.EvictGroup group ? Change.evicting(group.group()) : given;
        if (change instanceof Change.EvictGroup evictGroup) {
            fence.evictGroup(evictGroup.group());
            dependents.evictedGroup(evictGroup.group());
        } else if (change instanceof Change.Evict evict) {
            invalidate(evict.cache(), evict.key(), entry -> null);
        } else if (change instanceof Change.Expire expire) {
            invalidate(expire.cache(), expire.key(), entry -> entry.expiredAt(time.now()));
        } else if (change instanceof Change.Put put) {
            apply(put.removal());
            LocalStore store = (LocalStore) put.store();
            store.write(
                    store.ticketToPut(put.address()),
                    LateGroups.NONE,
                    groups -> new Entry(
                            put.prepared().content(),
                            put.lifetime(),
                            put.prepared() instanceof ConditionalValue value ? value.condition.apply(groups) : groups));
        }
    }

    private void invalidate(String cache, Object key, Function<Entry, @Nullable Entry> change) {
        fence.stamp(cache, key);
        stores.getOrDefault(cache, List.of()).forEach(store -> store.invalidate(key, change));
        dependents.evictedKey(cache, key);
    }

    /** Frees some of what has expired. To be called every second or so, by one thread. */
    public void sweep() {
        List<LocalStore> all = new ArrayList<>();
        Stream.concat(Stream.of(this), sections.stream()).forEach(backend -> {
            backend.fence.forgetOld(time.now());
            backend.stores.values().forEach(all::addAll);
        });
        Collections.shuffle(all);
        int left = KEYS_PER_SWEEP;
        for (LocalStore store : all) {
            left = store.sweep(left);
        }
    }

    @Override
    public @Nullable Status status() {
        return null;
    }
}
