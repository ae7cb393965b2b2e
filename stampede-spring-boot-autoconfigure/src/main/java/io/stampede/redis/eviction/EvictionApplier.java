package io.stampede.redis.eviction;

import io.stampede.core.local.LocalBackend;
import io.stampede.core.store.Change;
import io.stampede.redis.protocol.InvalidationMessage;
import io.stampede.redis.protocol.Subjects;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Applies the fleet's evictions to this process: to its near copies and its {@code LOCAL} caches. It has no lock. */
public final class EvictionApplier implements EvictionFeed.Follower {

    private final Supplier<String> node;
    private final LocalBackend nearCache;
    private final LocalLeases localLeases;
    private final EvictedCaches evictedCaches;
    private final Consumer<Change> onEvicted;

    /** @param onEvicted is told of each change that was applied, so that it can wake those who wait for the entry */
    public EvictionApplier(
            Supplier<String> node,
            LocalBackend nearCache,
            LocalLeases localLeases,
            EvictedCaches evictedCaches,
            Consumer<Change> onEvicted) {
        this.node = node;
        this.nearCache = nearCache;
        this.localLeases = localLeases;
        this.evictedCaches = evictedCaches;
        this.onEvicted = onEvicted;
    }

    /** Applies this node's own changes to the near cache. The engine takes them to the {@code LOCAL} caches. */
    void applyOwn(List<Change> changes) {
        nearCache.apply(changes);
        changes.forEach(onEvicted);
    }

    void applyToAll(List<Change> removals) {
        applyOwn(removals);
        localLeases.apply(removals);
    }

    @Override
    public void catchUp(InvalidationMessage message) {
        if (!message.sender().equals(node.get())) {
            apply(message);
        }
    }

    /**
     * Applies another node's eviction. An expiry evicts, because a late message would start its stale windows too late. A
     * value in Redis keeps them there.
     */
    void apply(InvalidationMessage message) {
        List<Change> changes = message.changes().stream().map(Change::removal).toList();
        changes.stream().map(Subjects::of).distinct().forEach(subject -> evictedCaches.learn(subject, false));
        applyToAll(changes);
    }

    @Override
    public void dropCopies(String group) {
        nearCache.drop(group);
    }
}
