package io.stampede.core.local;

import io.stampede.core.concurrent.Futures;
import io.stampede.core.concurrent.Time;
import io.stampede.core.policy.Policy;
import io.stampede.core.store.Backend;
import io.stampede.core.store.Change;
import io.stampede.core.store.Counts;
import io.stampede.core.store.Entry;
import io.stampede.core.store.Store;
import io.stampede.core.store.Validity;
import io.stampede.objects.copy.ValueCopier;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Collections;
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
    private final EvictionTimes evictionTimes;
    private final EvictionsUnderWay underWay;
    private final Map<String, List<LocalStore>> stores = new ConcurrentHashMap<>();
    private final List<LocalBackend> sections = new CopyOnWriteArrayList<>();

    /** @param maxBytes the estimated heap that the keys and values of all its stores may take together */
    public LocalBackend(Time time, ValueCopier copier, long maxBytes) {
        this(time, copier, maxBytes, ForkJoinPool.commonPool());
    }

    LocalBackend(Time time, ValueCopier copier, long maxBytes, Executor background) {
        this(time, copier, new MemoryBound(maxBytes, background));
    }

    private LocalBackend(Time time, ValueCopier copier, MemoryBound memory) {
        this.time = time;
        this.copier = copier;
        this.memory = memory;
        fence = new EvictionFence(time);
        evictionTimes = new EvictionTimes(time);
        underWay = new EvictionsUnderWay(time);
    }

    /** A backend that shares this one's memory and its sweep. No eviction in one of the two reaches the other. */
    public LocalBackend newSection() {
        LocalBackend section = new LocalBackend(time, copier, memory);
        sections.add(section);
        return section;
    }

    @Override
    public LocalStore open(String cache, Policy policy, Type valueType, Counts counts) {
        return open(cache, policy, counts, null);
    }

    /** Opens a store that serves only under the condition, which is null if only this process evicts from it. */
    public LocalStore open(String cache, Policy policy, Counts counts, @Nullable ServingCondition condition) {
        LocalStore store =
                new LocalStore(cache, policy, counts, condition, fence, evictionTimes, underWay, copier, memory, time);
        evictionTimes.keepFor(policy.replicaLag().toNanos());
        counts.setMemoryLimit(memory.limit());
        stores.computeIfAbsent(cache, unused -> new CopyOnWriteArrayList<>()).add(store);
        return store;
    }

    /** The monitor keeps other changes from coming between a put's check and its write, where an older put would win. */
    @Override
    public synchronized CompletableFuture<?> apply(List<Change> changes) {
        // Check all puts before applying anything, or a transaction's own evictions would make its puts seem outdated.
        List<Change> checked = new ArrayList<>(changes);
        checked.replaceAll(change -> change instanceof Change.Put put && isOutdated(put) ? put.removal() : change);
        checked.forEach(this::apply);
        return Futures.DONE;
    }

    /** A put is outdated if its key may have been evicted since its transaction began. It then only evicts. */
    private static boolean isOutdated(Change.Put put) {
        Long began = put.began();
        return began != null && ((LocalStore) put.store()).mayHaveEvicted(put.address(), began);
    }

    @Override
    public void holdLoads(List<Change> changes, CompletableFuture<?> until) {
        underWay.add(changes, until);
    }

    /** Removes a group's entries as a precaution. Nothing says that their data has changed, as an eviction does. */
    public synchronized void drop(String group) {
        fence.evictGroup(group);
    }

    public synchronized void apply(Change change) {
        if (change instanceof Change.EvictGroup evictGroup) {
            evictionTimes.add(change);
            fence.evictGroup(evictGroup.group());
        } else if (change instanceof Change.Evict evict) {
            invalidate(evict.cache(), evict.key(), entry -> null);
        } else if (change instanceof Change.Expire expire) {
            invalidate(expire.cache(), expire.key(), entry -> entry.expiredAt(time.now()));
        } else if (change instanceof Change.Put put) {
            apply(put.removal());
            LocalStore store = (LocalStore) put.store();
            store.write(
                    store.ticketToPut(put.address()),
                    groups -> new Entry(
                            put.prepared().content(),
                            put.lifetime(),
                            put.prepared() instanceof ConditionalValue value ? value.condition.apply(groups) : groups));
        }
    }

    private void invalidate(String cache, Object key, Function<Entry, @Nullable Entry> change) {
        evictionTimes.add(new Change.Evict(cache, key));
        fence.stamp(cache, key);
        stores.getOrDefault(cache, List.of()).forEach(store -> store.invalidate(key, change));
    }

    /** Frees some of what has expired. To be called every second or so, by one thread. */
    public void sweep() {
        List<LocalStore> all = new ArrayList<>();
        Stream.concat(Stream.of(this), sections.stream()).forEach(backend -> {
            backend.evictionTimes.forgetOld();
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
