package io.stampede.redis.eviction;

import io.stampede.core.concurrent.Futures;
import io.stampede.core.store.Change;
import io.stampede.objects.key.Groups;
import io.stampede.redis.protocol.Subjects;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/**
 * Decides whether this node may serve one {@code LOCAL} cache. The cache is in one of three states:
 *
 * <ul>
 *   <li><em>Never evicted:</em> nothing is known to evict it. It is always served, whatever happens to Redis.
 *   <li><em>Leased:</em> something evicts it, so it is served only until the end of the lease that the heartbeat renews.
 *       If the lease lapses, as after a pause, the entries are kept and callers wait for the renewal.
 *   <li><em>Alone:</em> the lease has lapsed and Redis does not renew it. The cache was emptied at that moment, and what
 *       it has loaded since is served with no lease, and loaded again after {@code stampede.redis.outage-ttl}.
 * </ul>
 *
 * <p>The monitor of {@link LocalLeases} covers all changes. Reading takes no lock.
 */
public final class LocalLease {

    private static final long NO_END = Long.MAX_VALUE;

    private final String cache;
    private final Consumer<Change> entries;
    private final Consumer<String> dropGroup;
    private volatile long until = NO_END;
    private volatile boolean evicted;
    private volatile boolean tagged;
    private volatile CompletableFuture<Boolean> nextRenewal = new CompletableFuture<>();
    private long ticksLapsed;

    /** The subjects of its entries' late groups. */
    private final Set<String> inner = ConcurrentHashMap.newKeySet();

    /** See {@link LocalLeases#open}. */
    LocalLease(String cache, Consumer<Change> entries, Consumer<String> dropGroup) {
        this.cache = cache;
        this.entries = entries;
        this.dropGroup = dropGroup;
    }

    public boolean isServable(long now) {
        return now < until;
    }

    /** Completes once the cache has been servable at some moment after {@code now}. It never fails. */
    public CompletableFuture<?> whenServable(long now) {
        // The future is read first, so that a renewal between the two reads cannot be missed.
        CompletableFuture<Boolean> renewal = nextRenewal;
        return isServable(now) ? Futures.DONE : renewal.copy();
    }

    /** Whether something evicts the cache, and the node is not sure to hear of it. */
    public boolean isAlone() {
        return evicted && !isLeased();
    }

    boolean isEvicted() {
        return evicted;
    }

    boolean isTagged() {
        return tagged;
    }

    void useTags() {
        tagged = true;
    }

    private String subject() {
        return Subjects.ofCache(cache);
    }

    /** The subjects whose evictions may be for this cache. */
    List<String> subjects() {
        List<String> subjects = new ArrayList<>(tagged ? List.of(subject(), Subjects.TAGS) : List.of(subject()));
        subjects.addAll(inner);
        return subjects;
    }

    boolean dependsOnAll(Set<String> subjects) {
        return inner.containsAll(subjects);
    }

    void dependOn(Set<String> subjects) {
        inner.addAll(subjects);
    }

    /** Makes the cache leased until this time, which may have passed. */
    void requireLease(long end) {
        until = end;
        evicted = true;
    }

    /** Makes the cache alone without emptying it, when the first eviction comes while the node is offline. */
    void markEvictedWhileOffline() {
        evicted = true;
    }

    void apply(Change change) {
        entries.accept(change);
    }

    /** Empties the cache as a precaution. */
    void empty() {
        dropGroup.accept(Groups.cache(cache, null));
    }

    /** Empties the cache in place of an eviction whose keys this node does not know. */
    void evictAll() {
        apply(new Change.EvictGroup(Groups.cache(cache, null)));
    }

    /** Counts one more tick of the node's timer without a lease, and returns how many there have been in a row. */
    long countTickLapsed() {
        return ++ticksLapsed;
    }

    /** Returns the future of the callers who were waiting, which is to be completed outside the monitor. */
    CompletableFuture<Boolean> serveUntil(long end) {
        until = end;
        ticksLapsed = 0;
        CompletableFuture<Boolean> waiting = nextRenewal;
        nextRenewal = new CompletableFuture<>();
        return waiting;
    }

    /** Other nodes no longer wait for this one, so any entry may be evicted unheard. Returns as {@link #serveUntil}. */
    CompletableFuture<Boolean> goAlone() {
        empty();
        return serveUntil(NO_END);
    }

    boolean isLeased() {
        return until != NO_END;
    }
}
