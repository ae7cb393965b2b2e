package io.stampede.redis.eviction;

import io.stampede.core.concurrent.Time;
import io.stampede.core.local.LocalBackend;
import io.stampede.core.store.Change;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Applies the fleet's evictions to this process: to its near copies and its {@code LOCAL} caches. It has no lock. */
public final class EvictionApplier implements EvictionFeed.Follower {

    private final Supplier<String> node;
    private final LocalBackend nearCache;
    private final LocalLeases localLeases;
    private final EvictedCaches evictedCaches;
    private final Consumer<Change> onEvicted;
    private final Time time;
    private final EvictionParts parts = new EvictionParts();
    private final Set<LocalBackend> localBackends = new CopyOnWriteArraySet<>();

    /** @param onEvicted is told of each change that was applied, so that it can wake those who wait for the entry */
    public EvictionApplier(
            Supplier<String> node,
            LocalBackend nearCache,
            LocalLeases localLeases,
            EvictedCaches evictedCaches,
            Consumer<Change> onEvicted,
            Time time) {
        this.node = node;
        this.nearCache = nearCache;
        this.localLeases = localLeases;
        this.evictedCaches = evictedCaches;
        this.onEvicted = onEvicted;
        this.time = time;
    }

    void addLocal(LocalBackend backend) {
        localBackends.add(backend);
    }

    /** Applies one of this node's own changes to the near copies. The engine takes it to the {@code LOCAL} caches. */
    void applyOwn(Change change) {
        nearCache.apply(change instanceof Change.Put put ? put.removal() : change);
        onEvicted.accept(change);
    }

    void applyToAll(List<Change> changes) {
        changes.forEach(this::applyOwn);
        localLeases.apply(changes);
    }

    /** An expiry from the log evicts, because its stale windows would start too late. */
    @Override
    public void catchUp(InvalidationMessage message) {
        if (!message.sender().equals(node.get())) {
            apply(message.id(), message.changes().stream().map(Change::removal).toList());
        }
    }

    /** Applies one part of another node's eviction. Loads of what it touches wait until all parts have been applied. */
    void apply(String id, List<Change> changes) {
        changes.stream().map(Subjects::of).distinct().forEach(subject -> evictedCaches.learn(subject, false));
        parts.apply(id, time.now(), ended -> {
            nearCache.holdLoads(changes, ended);
            localBackends.forEach(backend -> backend.holdLoads(changes, ended));
            applyToAll(changes);
        });
    }

    @Override
    public void dropCopies(String group) {
        nearCache.drop(group);
    }

    void tick() {
        parts.tick(time.now());
    }
}
