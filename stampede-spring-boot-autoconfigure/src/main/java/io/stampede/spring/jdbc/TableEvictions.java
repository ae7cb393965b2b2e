package io.stampede.spring.jdbc;

import io.stampede.core.cache.CacheWrite;
import io.stampede.core.cache.Caches;
import io.stampede.core.cache.NamedCache;
import io.stampede.core.cache.Writes;
import io.stampede.core.concurrent.Futures;
import io.stampede.core.store.Backend;
import io.stampede.core.store.Change;
import io.stampede.core.store.Count;
import io.stampede.core.store.Store;
import io.stampede.spring.context.LazyBean;
import io.stampede.spring.transaction.Transactions;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.context.SmartLifecycle;

/**
 * Evicts the groups of the tables that a commit has written.
 *
 * <p>A {@code DataSource} is in use long before the caches and Redis are, as by migrations, and creating those beans from
 * there could deadlock. So writes are only noted until the application starts or a load begins. The monitor covers those
 * notes, and the step from noting to evicting.
 */
public final class TableEvictions implements SmartLifecycle {

    /** The beans that evictions need. {@code redis} is null if this application's evictions stay in the process. */
    public record Engine(
            Caches caches,
            Transactions transactions,
            @Nullable Backend redis) {}

    private record Active(Engine engine, @Nullable WatchedTables watched) {}

    private final BooleanSupplier isWanted;
    private final Supplier<Active> activation;
    private final AtomicLong ownDdl = new AtomicLong();
    private final Set<String> writtenEarly = new HashSet<>();
    private volatile @Nullable Active active;
    private volatile boolean running;

    /** @param isWanted whether any cache has {@code evict-on-write} */
    public TableEvictions(BooleanSupplier isWanted, Supplier<Engine> beans) {
        this.isWanted = isWanted;
        activation = new LazyBean<>(() -> {
            Engine engine = beans.get();
            return new Active(engine, engine.redis == null ? null : new WatchedTables(engine.caches, engine.redis));
        });
    }

    boolean isWanted() {
        return isWanted.getAsBoolean();
    }

    /** Makes up for the writes so far, and returns the beans. Calling this twice is harmless. */
    Engine activate() {
        Active known = active;
        if (known != null) {
            return known.engine;
        }
        Active made = activation.get();
        Set<String> early;
        synchronized (this) {
            active = made;
            early = Set.copyOf(writtenEarly);
            writtenEarly.clear();
        }
        if (ownDdl.get() > 0 && made.watched != null) {
            made.watched.schemaChanged().join();
        }
        evict(early);
        return made.engine;
    }

    private synchronized @Nullable Active noteUnlessActive(Collection<String> groups) {
        if (active == null) {
            writtenEarly.addAll(groups);
        }
        return active;
    }

    /** Returns once no call on any node can get an entry of these groups whose load began before. */
    void evict(Collection<String> groups) {
        Active known = active;
        Active now = known != null ? known : noteUnlessActive(groups);
        if (now == null) {
            return;
        }
        Collection<String> due = now.watched == null ? groups : now.watched.toEvict(groups);
        if (!due.isEmpty()) {
            List<CacheWrite> evictions = due.stream()
                    .map(group -> new CacheWrite(null, new Change.EvictGroup(group), null))
                    .toList();
            now.engine.caches.writes().apply(evictions).join();
            for (NamedCache cache : now.engine.caches.all()) {
                if (cache.policy().evictOnWrite() && cache.tables().recordCommit(groups)) {
                    cache.counts().add(Count.EVICTED_BY_WRITE);
                }
            }
        }
    }

    /** Tells this thread's transactions of a write that is not yet committed. See {@link Writes#expectAtCommit}. */
    void written(Set<String> groups, Writes.Repeat atCommit) {
        Active now = active;
        if (now != null) {
            now.engine.caches.writes().expectAtCommit(groups, atCommit, now.engine.transactions.open());
        }
    }

    /** Whether a load that has joined these groups, and has ended, may be stored. */
    CompletableFuture<Boolean> watch(Collection<String> groups) {
        WatchedTables watched = activation.get().watched;
        List<CompletableFuture<Boolean>> each = watched == null
                ? List.of()
                : groups.stream().map(watched::watch).toList();
        return Futures.all(each).thenApply(done -> each.stream().allMatch(CompletableFuture::join));
    }

    /** Makes every node read its schemas again. */
    void schemaChanged() {
        ownDdl.incrementAndGet();
        Active now = active;
        if (now != null && now.watched != null) {
            now.watched.schemaChanged().join();
        }
    }

    /** A number that grows with each DDL statement on this node. */
    long ownDdl() {
        return ownDdl.get();
    }

    /** See {@link WatchedTables#schemaVersion}. */
    long schemaVersion() {
        Active now = active;
        return now == null || now.watched == null ? WatchedTables.NOTHING : now.watched.schemaVersion();
    }

    /** The time on the caches' clock. Until that exists, it is earlier than any other time. */
    long now() {
        Active now = active;
        return now == null ? Store.UNKNOWN_START : now.engine.caches.time().now();
    }

    @Override
    public void start() {
        if (isWanted()) {
            activate();
        }
        running = true;
    }

    @Override
    public void stop() {
        running = false;
    }

    @Override
    public boolean isRunning() {
        return running;
    }

    /** This is just after the node has joined Redis, and long before a web server starts. */
    @Override
    public int getPhase() {
        return 2;
    }
}
