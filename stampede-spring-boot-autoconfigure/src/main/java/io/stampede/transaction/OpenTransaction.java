package io.stampede.transaction;

import io.stampede.concurrent.Futures;
import io.stampede.engine.CacheWrite;
import io.stampede.engine.Caches;
import io.stampede.engine.NamedCache;
import io.stampede.engine.Transaction;
import io.stampede.store.Address;
import io.stampede.store.Change;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * What one transaction holds back: its evictions, and the values that it has loaded. The monitor covers all state, since
 * an asynchronous method may add to it from another thread. Nothing is called back while it is held.
 */
public final class OpenTransaction implements Transaction {

    /** Past this many, evictions widen to whole caches, and loads are not stored. */
    private static final int MOST_HELD = 10_000;

    enum End {
        COMMITTED,
        ROLLED_BACK,
        /** The commit failed in a way that leaves open whether it happened. */
        UNKNOWN
    }

    private final Caches caches;
    private final AtomicInteger evicting;
    private final long began;
    private final boolean writes;
    private final boolean readsUncommitted;

    /** By what each order removes, so that a later order for a key replaces an earlier. */
    private final Map<Change, CacheWrite> pendingWrites = new LinkedHashMap<>();

    private final List<Action> loads = new ArrayList<>();
    private boolean ended;
    private boolean committed;
    private boolean partlyRolledBack;
    private int suspensions;

    OpenTransaction(Caches caches, AtomicInteger evicting, long began, boolean writes, boolean readsUncommitted) {
        this.caches = caches;
        this.evicting = evicting;
        this.began = began;
        this.writes = writes;
        this.readsUncommitted = readsUncommitted;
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
    public synchronized boolean bypassesAny() {
        return !pendingWrites.isEmpty();
    }

    @Override
    public synchronized boolean bypasses(String cache, Address address) {
        return readsUncommitted
                || pendingWrites.containsKey(new Change.Evict(cache, address.key()))
                || address.groups().stream().anyMatch(group -> pendingWrites.containsKey(new Change.EvictGroup(group)));
    }

    /** Keeps orders for the commit. False if the transaction has ended, so that they are the caller's to carry out. */
    public synchronized boolean defer(List<CacheWrite> more) {
        if (ended) {
            return false;
        }
        if (pendingWrites.isEmpty() && !more.isEmpty()) {
            evicting.incrementAndGet();
        }
        for (CacheWrite write : more) {
            Change removal = write.change().removal();
            // An expiry must not weaken an eviction that came before it.
            boolean weakens = pendingWrites.remove(removal) != null && write.change() instanceof Change.Expire;
            pendingWrites.put(removal, weakens ? new CacheWrite(write.cache(), removal) : write);
        }
        if (pendingWrites.size() > MOST_HELD) {
            widen();
        }
        return true;
    }

    private void widen() {
        HashSet<NamedCache> touched = new HashSet<>();
        pendingWrites
                .values()
                .forEach(write -> touched.addAll(
                        write.cache() == null
                                ? caches.all().stream()
                                        .filter(NamedCache::isTagged)
                                        .toList()
                                : List.of(write.cache())));
        if (!touched.isEmpty()) {
            pendingWrites.clear();
            touched.stream()
                    .map(cache -> CacheWrite.clear(cache, null))
                    .forEach(write -> pendingWrites.put(write.change(), write));
        }
    }

    @Override
    public void whenDecided(Action action) {
        boolean stores;
        synchronized (this) {
            if (!ended && loads.size() < MOST_HELD) {
                loads.add(action);
                return;
            }
            stores = committed && !partlyRolledBack;
        }
        action.decided(stores);
    }

    synchronized void suspended() {
        suspensions++;
    }

    synchronized int suspensions() {
        return suspensions;
    }

    /** What has been loaded or put so far may never be committed. Evictions stay: they do no harm. */
    void rollBackToSavepoint() {
        List<Action> doubtful;
        synchronized (this) {
            partlyRolledBack = true;
            pendingWrites.replaceAll((removal, write) -> new CacheWrite(write.cache(), removal));
            doubtful = List.copyOf(loads);
            loads.clear();
        }
        doubtful.forEach(load -> load.decided(false));
    }

    /** Evicts first, so that the fence refuses whatever the transaction loaded before it evicted. Once is enough. */
    void end(End end) {
        List<CacheWrite> due = new ArrayList<>();
        List<Action> loaded;
        synchronized (this) {
            if (ended) {
                return;
            }
            ended = true;
            pendingWrites.forEach(
                    (removal, write) -> due.add(end == End.COMMITTED ? write : new CacheWrite(write.cache(), removal)));
            pendingWrites.clear();
            loaded = List.copyOf(loads);
            loads.clear();
        }
        if (!due.isEmpty()) {
            evicting.decrementAndGet();
        }
        if (end != End.ROLLED_BACK) {
            caches.apply(due).join();
        }
        synchronized (this) {
            committed = end == End.COMMITTED;
        }
        List<CompletableFuture<?>> stored = new ArrayList<>();
        loaded.forEach(load -> stored.add(load.decided(end == End.COMMITTED)));
        Futures.all(stored).exceptionally(failure -> null).join();
    }
}
