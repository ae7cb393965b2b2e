package io.stampede.core.load;

import io.stampede.core.budget.Budget.Permit;
import io.stampede.core.budget.SharedPermit;
import io.stampede.core.cache.NamedCache;
import io.stampede.core.cache.Transaction;
import io.stampede.core.cache.TypedCache;
import io.stampede.core.cache.Upstream;
import io.stampede.core.concurrent.Futures;
import io.stampede.core.policy.Policy;
import io.stampede.core.store.LateGroups;
import io.stampede.core.store.Store.Joining;
import io.stampede.core.store.Store.Ticket;
import io.stampede.objects.key.KeyGroups;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One running load, as the cached calls that its method makes see it. Those nested calls use it to borrow its permit,
 * so that they cannot wait for a permit that their own parent holds, and to detect a load that needs its own result.
 *
 * <p>It also gathers the load's {@link LateGroups}. Whatever a load depends on, those around it depend on too.
 *
 * <p>A nested call for the load's own key is recursion only if it comes from the same <em>origin</em>, which is the
 * method or loader that runs the load. From another origin it is an inner layer, and runs as part of this load.
 */
public final class LoadContext {

    private static final ThreadLocal<@Nullable LoadContext> CURRENT = new ThreadLocal<>();

    /** How long an adopted cache may still hold a value after this node has heard of its eviction. */
    private static final long LONGEST_REMOVAL = Duration.ofSeconds(2).toNanos();

    private final TypedCache typedCache;
    private final Set<Object> keys;
    private final List<Ticket> tickets;
    private final Object origin;
    private final @Nullable LoadContext parent;
    private final long began;

    /** Null if the cache has no budget. */
    private final @Nullable SharedPermit sharedPermit;

    /** The flights that calls nested directly in this load lead or have joined. The monitor covers its making. */
    private @Nullable Set<Flight> awaited;

    private volatile Runnable onHung = () -> {};
    private volatile boolean ended;
    private volatile boolean keepingWarm;
    private volatile boolean lacksThreadState;

    // The monitor covers the changes of the first two, and only that of the dependencies is taken inside it.
    private volatile @Nullable Dependencies dependencies;
    private volatile long readsSince;
    private volatile boolean mayHaveReadEvicted;
    private volatile boolean unstorable;

    /** See {@link #uncommittedTransaction}. */
    private volatile @Nullable Transaction uncommittedTransaction;

    /** What stood for this load while its method's body ran {@linkplain #ahead ahead} of it. */
    private volatile @Nullable LoadContext body;

    LoadContext(
            TypedCache typedCache,
            Set<Object> keys,
            List<Ticket> tickets,
            Object origin,
            @Nullable LoadContext parent,
            Permit permit,
            long began) {
        this.origin = origin;
        this.typedCache = typedCache;
        this.keys = keys;
        this.tickets = tickets;
        this.parent = parent;
        this.sharedPermit = typedCache.cache().upstream() == null ? null : new SharedPermit(permit);
        this.began = began;
        readsSince = began;
    }

    /**
     * Stands for a load while its method's body runs ahead of it, as that of a method which returns a publisher does. It has
     * no key and no permit. The real load {@linkplain #continueFrom takes over} what it has gathered.
     */
    public static LoadContext ahead(TypedCache typedCache) {
        long now = typedCache.cache().context().time().now();
        LoadContext ahead = new LoadContext(typedCache, Set.of(), List.of(), typedCache, current(), Permit.NONE, now);
        ahead.ended = true;
        return ahead;
    }

    /** Runs the body with this as the thread's load. */
    public <T extends @Nullable Object> T around(Supplier<T> body) {
        LoadContext outer = current();
        setCurrent(this);
        try {
            return body.get();
        } finally {
            setCurrent(outer);
        }
    }

    public void continueFrom(LoadContext ahead) {
        body = ahead;
        dependOnAll(ahead.gathered());
        readDataOf(ahead.readsSince);
        if (ahead.mayHaveReadEvicted) {
            markMayHaveReadEvicted();
        }
        if (ahead.unstorable) {
            doNotStore();
        }
    }

    /** The load that this thread is running, if any. */
    public static @Nullable LoadContext current() {
        return CURRENT.get();
    }

    /** Null is set like any value, because removing the thread's entry would make the next load create it again. */
    public static void setCurrent(@Nullable LoadContext load) {
        CURRENT.set(load);
    }

    public Set<Object> keys() {
        return keys;
    }

    /** The tickets of the keys whose values may be stored. */
    public List<Ticket> tickets() {
        return tickets;
    }

    public NamedCache cache() {
        return typedCache.cache();
    }

    /** The load around this one, if there is one. */
    public @Nullable LoadContext parent() {
        return parent;
    }

    /** Has the result join a group. Any thread may call this until the method has ended, before or after it reads. */
    public void dependOn(String group) {
        LoadContext load = this;
        while (load != null && load.gather(group)) {
            load = load.parent;
        }
    }

    private synchronized boolean gather(String group) {
        Dependencies gathered = dependencies;
        if (gathered == null) {
            gathered = new Dependencies(keys.size());
            dependencies = gathered;
        }
        return gathered.add(group);
    }

    void dependOnAll(List<String> groups) {
        groups.forEach(this::dependOn);
    }

    /** Has the result go with another entry, which is in these groups. An inner layer of this load has no other entry. */
    public void dependOnEntry(TypedCache inner, Object key, List<String> groups) {
        if (inner != typedCache || !keys.contains(key)) {
            dependOn(KeyGroups.ofKey(KeyGroups.anyKey(inner.cache().name()), key));
            dependOnAll(groups);
        }
    }

    /**
     * The groups that the result is to join. Adoption must change no answer, so an adopted cache joins none unless it has asked
     * for {@code evict-on-write}.
     */
    public List<String> groups() {
        Policy policy = cache().policy();
        return policy.adopted() && !policy.evictOnWrite() ? List.of() : gathered();
    }

    private List<String> gathered() {
        Dependencies gathered = dependencies;
        return gathered == null ? List.of() : gathered.groups();
    }

    /** Says that the load has read data as old as this time, so that its groups must have had no eviction since. */
    public void readDataOf(long time) {
        for (LoadContext load = this; load != null; load = load.parent) {
            load.readsSnapshotOf(time);
        }
    }

    /** Like {@link #readDataOf}, for this load alone. */
    synchronized void readsSnapshotOf(long time) {
        readsSince = Math.min(readsSince, time);
    }

    /** Says that the load has read a value whose eviction may have been heard, but not yet carried out. */
    public void markMayHaveReadEvicted() {
        for (LoadContext load = this; load != null; load = load.parent) {
            load.mayHaveReadEvicted = true;
        }
    }

    /** Gives the result only to the load's own caller. It is not stored, nor are those of the loads around it. */
    public void doNotStore() {
        for (LoadContext load = this; load != null; load = load.parent) {
            load.unstorable = true;
        }
    }

    /**
     * For a method that has returned in this transaction, and whose result is still to come. A rollback, even to a savepoint,
     * may undo what it has read.
     */
    public void withholdIfRolledBack(@Nullable Transaction transaction) {
        if (transaction != null && transaction.writes()) {
            uncommittedTransaction = transaction.underlying();
            transaction.whenDecided(committed -> {
                if (!committed) {
                    unstorable = true;
                }
                uncommittedTransaction = null;
                return Futures.DONE;
            });
        }
    }

    /** The transaction that was given to {@link #withholdIfRolledBack}, until it is committed or rolled back. */
    public @Nullable Transaction uncommittedTransaction() {
        return uncommittedTransaction;
    }

    public boolean mayBeStored() {
        LoadContext ahead = body;
        return !unstorable && (ahead == null || ahead.mayBeStored());
    }

    /** Whether the body has run ahead in an uncommitted transaction, whose commit a load under these rules would not await. */
    boolean hasUncommittedDataBeyond(TransactionRules rules) {
        LoadContext ahead = body;
        Transaction ofBody = ahead == null ? null : ahead.uncommittedTransaction;
        return ofBody != null && !(rules.isActive() && rules.underlying().equals(ofBody));
    }

    /** The request to have one of the load's results join these groups. */
    public Joining joining(Ticket ticket, List<String> groups) {
        long since = readsSince;
        return new Joining(
                ticket, groups, since, mayHaveReadEvicted ? Math.min(since, began - LONGEST_REMOVAL) : since);
    }

    long readsSince() {
        return readsSince;
    }

    /** Notes that no caller has asked for this load. */
    void keepsWarm() {
        keepingWarm = true;
    }

    /** Whether this load, or one around it, runs only to keep a key warm. */
    public boolean isKeepingWarm() {
        return keepingWarm || (parent != null && parent.isKeepingWarm());
    }

    /**
     * Notes that the method runs without its caller's thread locals, or has been given the result of one that did. The
     * loads around this one build on its result, so they are marked too.
     */
    void markLacksThreadState() {
        lacksThreadState = true;
        if (parent != null) {
            parent.markLacksThreadState();
        }
    }

    /** Whether the result could be wrong for want of thread locals. It is not stored then, nor are nested loads. */
    boolean lacksThreadState() {
        return lacksThreadState;
    }

    void whenHung(Runnable action) {
        onHung = action;
    }

    /** Treats the load as if it had run for {@code load-timeout}, so that one other caller may load beside it. */
    public void markHung() {
        onHung.run();
    }

    public long began() {
        return began;
    }

    /**
     * The method has ended. Its permit is released once no nested load is borrowing it. Calling this twice is harmless.
     */
    void end() {
        ended = true;
        if (sharedPermit != null) {
            sharedPermit.end();
        }
    }

    /** Completes when all that this load lent while it was blocked has come back. */
    CompletableFuture<?> loansReturned() {
        return sharedPermit == null ? Futures.DONE : sharedPermit.allLoansReturned();
    }

    boolean hasEnded() {
        return ended;
    }

    /** The permit of this upstream that this load, or the nearest one around it, holds. */
    @Nullable
    SharedPermit sharedPermit(@Nullable Upstream upstream) {
        if (upstream != null && !ended && typedCache.cache().upstream() == upstream) {
            return sharedPermit;
        }
        return parent == null ? null : parent.sharedPermit(upstream);
    }

    /** Whether this load, or one around it, is loading this key. */
    public boolean isLoading(TypedCache other, Object key) {
        return (!ended && typedCache == other && keys.contains(key))
                || (parent != null && parent.isLoading(other, key));
    }

    /** Whether a call from this origin is an inner layer of a load of the key that is running around it. */
    boolean hasAsInnerLayer(TypedCache other, Object key, Object caller) {
        boolean loading = false;
        for (LoadContext load = this; load != null; load = load.parent) {
            if (!load.ended && load.typedCache == other && load.keys.contains(key)) {
                if (load.isFrom(caller)) {
                    return false;
                }
                loading = true;
            }
        }
        return loading;
    }

    private boolean isAhead() {
        return keys.isEmpty();
    }

    public boolean isFrom(Object caller) {
        return origin.equals(caller);
    }

    private synchronized Set<Flight> awaited() {
        if (awaited == null) {
            awaited = ConcurrentHashMap.newKeySet(1);
        }
        return awaited;
    }

    /** Notes that this load cannot end before that flight has. */
    void awaits(Flight flight) {
        if (isAhead() && parent != null) {
            parent.awaits(flight);
        } else if (awaited().add(flight)) {
            flight.joinerResult().thenRun(() -> awaited().remove(flight));
        }
    }

    /**
     * Notes that a nested call waits for somebody else's flight. It follows the chain of what that flight is waiting
     * for, and offers this load's permit to each flight in it that has not started yet.
     *
     * @return false if the wait would never end, because the chain leads back to this load
     */
    boolean join(Flight flight) {
        if (isAhead() && parent != null) {
            return parent.join(flight);
        }
        awaits(flight);
        Set<Flight> seen = new HashSet<>();
        Deque<Flight> next = new ArrayDeque<>(Set.of(flight));
        while (!next.isEmpty()) {
            Flight each = next.pop();
            LoadContext load = each.load();
            if (!seen.add(each)) {
                continue;
            }
            if (load == null) {
                each.awaitedBy(this);
            } else if (load == this && !ended) {
                awaited().remove(flight);
                return false;
            } else if (!load.ended) {
                next.addAll(load.awaited());
            }
        }
        return true;
    }
}
