package io.stampede.core.load;

import io.stampede.core.budget.Budget.Permit;
import io.stampede.core.budget.SharedPermit;
import io.stampede.core.cache.TypedCache;
import io.stampede.core.cache.Upstream;
import io.stampede.core.store.Store.Ticket;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * One running load, as the cached calls that its method makes see it. Those nested calls use it to borrow its permit,
 * so that they cannot wait for a permit that their own parent holds, and to detect a load that needs its own result.
 *
 * <p>A nested call for the load's own key is recursion only if it comes from the same <em>origin</em>, which is the
 * method or loader that runs the load. From another origin it is an inner layer, and runs as part of this load.
 */
public final class LoadContext {

    private static final ThreadLocal<@Nullable LoadContext> CURRENT = new ThreadLocal<>();

    private final TypedCache typedCache;
    private final Set<Object> keys;
    private final List<Ticket> tickets;
    private final Object origin;
    private final @Nullable LoadContext parent;
    private final SharedPermit sharedPermit;
    private final long began;

    /** The flights that calls nested directly in this load lead or have joined. */
    private final Set<Flight> awaited = ConcurrentHashMap.newKeySet(1);

    private volatile boolean ended;
    private volatile boolean keepingWarm;
    private volatile boolean lacksThreadState;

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
        this.sharedPermit = new SharedPermit(permit);
        this.began = began;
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

    public long began() {
        return began;
    }

    /**
     * The method has ended. Its permit is released once no nested load is borrowing it. Calling this twice is harmless.
     */
    void end() {
        ended = true;
        sharedPermit.end();
    }

    /** Completes when all that this load lent while it was blocked has come back. */
    CompletableFuture<?> loansReturned() {
        return sharedPermit.allLoansReturned();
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

    public boolean isFrom(Object caller) {
        return origin.equals(caller);
    }

    /** Notes that this load cannot end before that flight has. */
    void awaits(Flight flight) {
        if (awaited.add(flight)) {
            flight.joinerResult().thenRun(() -> awaited.remove(flight));
        }
    }

    /**
     * Notes that a nested call waits for somebody else's flight. It follows the chain of what that flight is waiting
     * for, and offers this load's permit to each flight in it that has not started yet.
     *
     * @return false if the wait would never end, because the chain leads back to this load
     */
    boolean join(Flight flight) {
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
                awaited.remove(flight);
                return false;
            } else if (!load.ended) {
                next.addAll(load.awaited);
            }
        }
        return true;
    }
}
