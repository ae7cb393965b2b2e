package io.stampede.spring.transaction;

import io.stampede.core.cache.CacheWrite;
import io.stampede.core.cache.DeferringTransaction;
import io.stampede.core.cache.NamedCache;
import io.stampede.core.cache.Writes;
import io.stampede.core.concurrent.Futures;
import io.stampede.core.store.Address;
import io.stampede.core.store.Change;
import io.stampede.core.store.Store;
import io.stampede.objects.key.KeyGroups;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * What one transaction holds back until it ends: its evictions and puts, and the storing of the values that it has
 * loaded.
 *
 * <p>It has three states. While <em>open</em>, it collects writes and loads. Once <em>ended</em>, it refuses writes,
 * and tells new loads not to store. It becomes <em>committed</em> only after a commit's writes have been applied, and
 * from then on loads may store.
 *
 * <p>A transaction that begins inside another manager's can read that <em>outer</em> one's data too. So it takes on the outer
 * one's restrictions, and if that can write, it hands its loads on to it at the commit.
 *
 * <p>The monitor covers all mutable fields, because an asynchronous method may add a write or a load from another
 * thread. No action runs and no write is applied while it is held.
 */
public final class OpenTransaction implements DeferringTransaction {

    /**
     * Bounds the memory of a large transaction. Past this many writes of keys, they are replaced by evictions of their
     * whole caches. Past this many loads, the oldest values are not stored. Tags are all kept: they may be on caches that
     * only other nodes have, so nothing that this node could evict would cover them.
     */
    private static final int MAX_PENDING = 10_000;

    /** Redis serves nobody else while it applies a batch, and a batch that timed out would pass for an outage. */
    private static final int MAX_BATCH = 2_000;

    enum End {
        COMMITTED,
        ROLLED_BACK,
        /** The commit failed in a way that leaves open whether it happened. */
        UNKNOWN
    }

    private final Writes pipeline;
    private final @Nullable OpenTransaction outer;

    /** Above zero while any open transaction of the application has pending writes or needs managed entities. */
    private final AtomicInteger bypassing;

    private final PersistenceContexts contexts;

    /** Whether the transaction writes the changes to its entities, and so must not be given copies of them. */
    private final boolean needsManagedEntities;

    private final long began;
    private final boolean writes;
    private final boolean readsUncommitted;

    /** Keyed by what each write removes, so that a later write of a key replaces an earlier one. */
    private final Map<Change, CacheWrite> pendingWrites = new LinkedHashMap<>();

    /** The groups of the tables that the transaction has written. */
    private final Set<String> bypassed = new HashSet<>(0);

    /** What adopted caches do at the commit, in order. Their writes have been made already. */
    private final Map<Object, Runnable> repeats = new LinkedHashMap<>();

    private final Deque<EndListener> loads = new ArrayDeque<>(0);
    private @Nullable End ended;
    private boolean counted;
    private boolean committed;
    private int suspensions;
    private int pendingTags;

    private final Thread owner = Thread.currentThread();

    /** Only the owner uses this, because the resources behind it are not thread-safe. */
    private BooleanSupplier rollbackOnly = () -> false;

    OpenTransaction(
            Writes pipeline,
            AtomicInteger bypassing,
            PersistenceContexts contexts,
            long began,
            boolean writes,
            boolean readsUncommitted,
            @Nullable OpenTransaction outer) {
        this.pipeline = pipeline;
        this.outer = outer;
        this.bypassing = bypassing;
        this.contexts = contexts;
        this.began = outer == null ? began : Math.min(began, outer.began);
        this.writes = writes || (outer != null && outer.writes);
        this.readsUncommitted = readsUncommitted;
        needsManagedEntities = writes && contexts.inUse();
        countAsBypassing(needsManagedEntities);
    }

    private void countAsBypassing(boolean counts) {
        if (counts != counted) {
            counted = counts;
            bypassing.addAndGet(counts ? 1 : -1);
        }
    }

    /** Stands for a transaction that is over but still bound to its thread. Calls in it bypass the cache. */
    static OpenTransaction alreadyEnded(Writes pipeline, AtomicInteger bypassing, @Nullable OpenTransaction outer) {
        OpenTransaction ended = new OpenTransaction(
                pipeline,
                bypassing,
                PersistenceContexts.NONE,
                Store.UNKNOWN_START,
                /* writes= */ true,
                /* readsUncommitted= */ true,
                outer);
        ended.end(End.ROLLED_BACK);
        return ended;
    }

    @Override
    public long began() {
        return began;
    }

    @Override
    public boolean writes() {
        return writes;
    }

    @Override
    public boolean isInsideWriteTransaction() {
        return outer != null && outer.writes;
    }

    void watchRollbackOnly(BooleanSupplier rollbackOnly) {
        this.rollbackOnly = rollbackOnly;
    }

    @Override
    public boolean isRollbackOnly() {
        return (Thread.currentThread().equals(owner) && !hasEnded() && rollbackOnly.getAsBoolean())
                || (outer != null && outer.isRollbackOnly());
    }

    synchronized boolean hasEnded() {
        return ended != null;
    }

    /** Whether it has ended in any other way than a commit. A rollback to a savepoint does not count. */
    public synchronized boolean hasFailed() {
        return ended != null && ended != End.COMMITTED;
    }

    @Override
    public boolean bypassesAny() {
        synchronized (this) {
            if (!pendingWrites.isEmpty() || !bypassed.isEmpty()) {
                return true;
            }
        }
        return outer != null && outer.bypassesAny();
    }

    @Override
    public boolean acceptsEveryCopy() {
        return !needsManagedEntities && (outer == null || outer.acceptsEveryCopy());
    }

    @Override
    public boolean acceptsCopy(Object value) {
        return needsManagedEntities ? !contexts.holdsEntities(value) : outer == null || outer.acceptsCopy(value);
    }

    @Override
    public boolean bypasses(String cache, Address address) {
        return readsUncommitted || hasWritten(cache, address) || (outer != null && outer.bypasses(cache, address));
    }

    private synchronized boolean hasWritten(String cache, Address address) {
        return pendingWrites.containsKey(new Change.Evict(cache, address.key()))
                || !Collections.disjoint(bypassed, address.groups())
                || (!pendingWrites.isEmpty() && address.groups().stream().anyMatch(this::hasEvicted));
    }

    private boolean hasEvicted(String group) {
        if (!KeyGroups.isAnyKey(group)) {
            return pendingWrites.containsKey(Change.evicting(group));
        }
        String cache = KeyGroups.cacheOf(group);
        return pendingWrites.keySet().stream().anyMatch(change -> Objects.equals(change.cacheName(), cache));
    }

    @Override
    public synchronized boolean defer(List<CacheWrite> more) {
        if (ended != null) {
            return false;
        }
        countAsBypassing(counted || !more.isEmpty());
        for (CacheWrite write : more) {
            Change removal = write.change().removal();
            if (write.cache() == null && !pendingWrites.containsKey(removal)) {
                pendingTags++;
            }
            // An expired value can still be served as stale, so an expiry must not replace an earlier eviction or put.
            boolean weakens = pendingWrites.remove(removal) != null && write.change() instanceof Change.Expire;
            pendingWrites.put(removal, weakens ? write.removal() : write);
        }
        if (pendingWrites.size() - pendingTags > MAX_PENDING) {
            widenToWholeCaches();
        }
        return true;
    }

    @Override
    public synchronized void bypass(Set<String> groups) {
        if (ended == null && bypassed.addAll(groups)) {
            countAsBypassing(true);
        }
    }

    @Override
    public synchronized void atCommit(Object subject, Runnable action) {
        if (ended == null) {
            repeats.remove(subject);
            repeats.put(subject, action);
        }
    }

    @Override
    public synchronized boolean actsAtCommit(Object subject) {
        return repeats.containsKey(subject);
    }

    private void widenToWholeCaches() {
        List<NamedCache> touched = pendingWrites.values().stream()
                .map(CacheWrite::cache)
                .filter(Objects::nonNull)
                .distinct()
                .toList();
        pendingWrites.values().removeIf(write -> write.cache() != null);
        for (NamedCache cache : touched) {
            CacheWrite clear = CacheWrite.clear(cache, null);
            pendingWrites.put(clear.change(), clear);
        }
    }

    @Override
    public void whenDecided(EndListener action) {
        EndListener decided = action;
        boolean stores;
        synchronized (this) {
            if (ended == null) {
                loads.add(action);
                if (loads.size() <= MAX_PENDING) {
                    return;
                }
                decided = loads.remove();
            }
            stores = committed;
        }
        decide(decided, stores);
    }

    private CompletableFuture<?> decide(EndListener load, boolean stores) {
        if (stores && outer != null && outer.writes) {
            outer.whenDecided(load);
            return Futures.DONE;
        }
        return load.decided(stores);
    }

    synchronized void suspended() {
        suspensions++;
    }

    @Override
    public synchronized int suspensions() {
        return suspensions;
    }

    /**
     * Values that were loaded or put so far may now never be committed, so the loads are discarded and the puts become
     * evictions. Evictions are kept, because a needless one does no harm.
     */
    void rollBackToSavepoint() {
        List<EndListener> doubtful;
        synchronized (this) {
            pendingWrites.replaceAll((removal, write) -> write.removal());
            doubtful = List.copyOf(loads);
            loads.clear();
        }
        doubtful.forEach(load -> load.decided(false));
        if (outer != null) {
            // Spring tells only the innermost transaction, whichever manager the savepoint belongs to.
            outer.rollBackToSavepoint();
        }
    }

    /**
     * Applies the writes and then stores the loads, and waits for both. In that order, the store refuses a value that
     * the transaction loaded before it evicted the same key. Only the first call has any effect.
     */
    void end(End end) {
        List<CacheWrite> toApply = new ArrayList<>();
        List<EndListener> loaded;
        List<Runnable> repeated;
        synchronized (this) {
            if (ended != null) {
                return;
            }
            ended = end;
            pendingWrites.values().forEach(write -> toApply.add(end == End.COMMITTED ? write : write.removal()));
            pendingWrites.clear();
            bypassed.clear();
            countAsBypassing(false);
            repeated = List.copyOf(repeats.values());
            repeats.clear();
            loaded = List.copyOf(loads);
            loads.clear();
        }
        if (end != End.ROLLED_BACK) {
            for (int from = 0; from < toApply.size(); from += MAX_BATCH) {
                pipeline.apply(toApply.subList(from, Math.min(from + MAX_BATCH, toApply.size())))
                        .join();
            }
            repeated.forEach(Runnable::run);
        }
        synchronized (this) {
            committed = end == End.COMMITTED;
        }
        List<CompletableFuture<?>> stored = new ArrayList<>();
        loaded.forEach(load -> stored.add(decide(load, end == End.COMMITTED)));
        Futures.all(stored).exceptionally(failure -> null).join();
    }
}
