package io.stampede.intercept.transaction;

import io.stampede.engine.Address;
import io.stampede.engine.Caches;
import io.stampede.engine.Caches.Order;
import io.stampede.engine.Change;
import io.stampede.engine.Futures;
import io.stampede.engine.NamedCache;
import io.stampede.engine.Orders;
import io.stampede.engine.Transaction;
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
    private final Map<Change, Order> orders = new LinkedHashMap<>();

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
        return !orders.isEmpty();
    }

    @Override
    public synchronized boolean bypasses(String cache, Address address) {
        return readsUncommitted
                || orders.containsKey(new Change.Evict(cache, address.key()))
                || address.groups().stream().anyMatch(group -> orders.containsKey(new Change.Drop(group)));
    }

    /** Keeps orders for the commit. False if the transaction has ended, so that they are the caller's to carry out. */
    public synchronized boolean defer(List<Order> more) {
        if (ended) {
            return false;
        }
        if (orders.isEmpty() && !more.isEmpty()) {
            evicting.incrementAndGet();
        }
        for (Order order : more) {
            Change removal = order.change().removal();
            // An expiry must not weaken an eviction that came before it.
            boolean weakens = orders.remove(removal) != null && order.change() instanceof Change.Expire;
            orders.put(removal, weakens ? new Order(order.cache(), removal) : order);
        }
        if (orders.size() > MOST_HELD) {
            widen();
        }
        return true;
    }

    private void widen() {
        HashSet<NamedCache> touched = new HashSet<>();
        orders.values()
                .forEach(order -> touched.addAll(
                        order.cache() == null
                                ? caches.all().stream()
                                        .filter(NamedCache::isTagged)
                                        .toList()
                                : List.of(order.cache())));
        if (!touched.isEmpty()) {
            orders.clear();
            touched.stream()
                    .map(cache -> Orders.clear(cache, null))
                    .forEach(order -> orders.put(order.change(), order));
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
            orders.replaceAll((removal, order) -> new Order(order.cache(), removal));
            doubtful = List.copyOf(loads);
            loads.clear();
        }
        doubtful.forEach(load -> load.decided(false));
    }

    /** Evicts first, so that the fence refuses whatever the transaction loaded before it evicted. Once is enough. */
    void end(End end) {
        List<Order> due = new ArrayList<>();
        List<Action> loaded;
        synchronized (this) {
            if (ended) {
                return;
            }
            ended = true;
            orders.forEach(
                    (removal, order) -> due.add(end == End.COMMITTED ? order : new Order(order.cache(), removal)));
            orders.clear();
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
