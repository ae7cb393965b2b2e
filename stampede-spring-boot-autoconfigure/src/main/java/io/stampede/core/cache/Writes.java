package io.stampede.core.cache;

import io.stampede.core.concurrent.Futures;
import io.stampede.core.store.Backend;
import io.stampede.core.store.Change;
import io.stampede.core.store.Count;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * Takes every eviction, expiry and put to the backends, and decides which commits it must follow. Each future completes once
 * no later call can see what the writes that were due at once have removed.
 */
public final class Writes {

    private final Collection<NamedCache> caches;
    private final Set<Backend> backends;

    /** Both arguments are views, which grow as caches are opened. */
    Writes(Collection<NamedCache> caches, Set<Backend> backends) {
        this.caches = caches;
        this.backends = backends;
    }

    /**
     * Applies the application's writes, or leaves them for the commit of the caller's transaction. Evictions follow the commit
     * of each other open transaction too. A put whose value depends on two commits only evicts, because the first commit must
     * remove the old value, and the second could not tell that eviction from another writer's.
     *
     * <p>If the caller's transaction has been suspended since {@code open} was taken, as by {@code REQUIRES_NEW}, the
     * change to the database may not depend on its commit. The keys are then evicted at once as well.
     */
    public CompletableFuture<Void> apply(List<CacheWrite> writes, OpenTransactions open) {
        if (open.isEmpty()) {
            return apply(writes);
        }
        if (open.wasSuspendedSince()) {
            return evictNowAndAtCommits(withoutPuts(writes), open);
        }
        DeferringTransaction current = open.current;
        List<CacheWrite> due = current != null && current.isInsideWriteTransaction() ? withoutPuts(writes) : writes;
        boolean puts = due.stream().anyMatch(CacheWrite::isPut);
        if (!puts) {
            open.others.forEach(other -> other.defer(due));
        }
        if (current == null || !current.defer(due) || !(open.synchronizing || puts)) {
            return apply(due);
        }
        if (!open.synchronizing) {
            current.whenDecided(committed -> committed ? Futures.DONE : apply(withoutPuts(due)));
        }
        return Futures.DONE;
    }

    private static List<CacheWrite> withoutPuts(List<CacheWrite> writes) {
        return writes.stream()
                .map(write -> write.isPut() ? write.removal() : write)
                .toList();
    }

    /** Evicts at once and at each commit, for a change that may have been made in these transactions or outside them. */
    public CompletableFuture<Void> evictNowAndAtCommits(List<CacheWrite> evictions, OpenTransactions open) {
        evictAtCommits(evictions, open);
        return apply(evictions);
    }

    /** Evicts only when one of these transactions commits. */
    public void evictAtCommits(List<CacheWrite> evictions, OpenTransactions open) {
        open.forEach(transaction -> transaction.defer(evictions));
    }

    /** Like {@link #evictAtCommits}, but only if the caller's own transaction can write. */
    public void evictAtCommitsOfWriter(Supplier<List<CacheWrite>> evictions, OpenTransactions open) {
        if (open.current != null && open.current.writes()) {
            evictAtCommits(evictions.get(), open);
        }
    }

    /**
     * What an adopted cache does at a commit. Its writes are made at once, as Spring makes them, and other loads read the
     * old data until the commit.
     *
     * @param subject the key or group. A later repeat for it replaces this one.
     */
    public record Repeat(Object subject, Runnable action) {}

    public void repeatAtCommits(Repeat repeat, OpenTransactions open) {
        open.forEach(transaction -> transaction.atCommit(repeat.subject, repeat.action));
    }

    /**
     * For a write whose connection evicts these groups at its own commit. Until then the thread's transactions must not be
     * served their entries. The repeat is for a connection that sees no commit, as under JTA.
     */
    public void expectAtCommit(Set<String> groups, Repeat repeat, OpenTransactions open) {
        open.forEach(transaction -> transaction.bypass(groups));
        if (open.current != null) {
            open.current.atCommit(repeat.subject, repeat.action);
        }
    }

    /** Repeats a put at the commit of the caller's transaction, if that commit will empty the put's group again. */
    public void repeatAfterClear(String group, Repeat put, OpenTransactions open) {
        if (open.current != null && open.current.actsAtCommit(group)) {
            open.current.atCommit(put.subject, put.action);
        }
    }

    /**
     * Leaves a write until the commit, as a {@code transactionAware()} cache does, or returns false if that would not. The
     * write is dropped if the innermost transaction rolls back. The data may have changed in another, so the commits of
     * those remove the entries.
     */
    public boolean leaveUntilCommit(Runnable write, Supplier<Repeat> removal, OpenTransactions open) {
        if (open.afterCommit == null) {
            return false;
        }
        open.afterCommit.execute(write);
        for (DeferringTransaction other : open.others) {
            Repeat repeat = removal.get();
            other.atCommit(repeat.subject, repeat.action);
        }
        return true;
    }

    /**
     * Like {@link #leaveUntilCommit}, for a load's put. The load may have read what another manager has yet to commit.
     *
     * @param laterPut takes the place of {@code put} if it must wait for that commit too
     */
    public boolean leaveLoadUntilCommits(Runnable put, Runnable laterPut, OpenTransactions open) {
        if (open.afterCommit == null) {
            return false;
        }
        DeferringTransaction current = open.current;
        if (current == null || !current.isInsideWriteTransaction()) {
            open.afterCommit.execute(put);
        } else {
            open.afterCommit.execute(() -> current.whenDecided(committed -> {
                if (committed) {
                    laterPut.run();
                }
                return Futures.DONE;
            }));
        }
        return true;
    }

    /** Applies the application's writes at once, and counts them. */
    public CompletableFuture<Void> apply(List<CacheWrite> writes) {
        Batches batches = new Batches();
        for (CacheWrite write : writes) {
            NamedCache cache = write.cache();
            Consumer<Change> external = cache == null ? null : cache.externalStore();
            if (external != null) {
                external.accept(write.change());
                continue;
            }
            count(write);
            if (cache == null) {
                backends.forEach(backend -> batches.add(backend, write.change()));
            } else {
                cache.expectEvictions();
                batches.addForAllNodes(cache, write.change());
            }
        }
        return batches.send();
    }

    /**
     * Applies Stampede's own changes to one backend. They are not counted, no transaction delays them, and the other
     * nodes of a {@code LOCAL} cache do not hear of them.
     */
    public static CompletableFuture<?> applyTo(Backend backend, List<Change> changes) {
        return changes.isEmpty() ? Futures.DONE : backend.apply(changes);
    }

    /** Like {@link #applyTo}, but the other nodes of a {@code LOCAL} cache evict too. */
    public static CompletableFuture<?> applyOnAllNodes(NamedCache cache, List<Change> changes) {
        Batches batches = new Batches();
        for (Change change : changes) {
            cache.backend().expectEvictions(cache.name());
            batches.addForAllNodes(cache, change);
        }
        return batches.send();
    }

    private void count(CacheWrite write) {
        Count count = write.count();
        NamedCache cache = write.cache();
        if (count != null && cache != null) {
            cache.counts().add(count);
        } else if (count != null) {
            caches.stream()
                    .filter(NamedCache::isTagged)
                    .forEach(each -> each.counts().add(count));
        }
    }

    /**
     * One batch for each backend. A relay gets only the removal that a change implies, and gets it last. If two nodes put one
     * key at once and each stored after it had told the other, both values would stay.
     */
    private static final class Batches {

        private record BackendChanges(Backend backend, List<Change> changes) {}

        /** Those for this process come first, or an entry in Redis could be built again from an old value here. */
        private final List<BackendChanges> batches = new ArrayList<>(2);

        void add(Backend backend, Change change) {
            batchOf(backend).changes.add(change);
        }

        private BackendChanges batchOf(Backend backend) {
            for (BackendChanges batch : batches) {
                if (batch.backend.equals(backend)) {
                    return batch;
                }
            }
            BackendChanges batch = new BackendChanges(backend, new ArrayList<>(1));
            batches.add(backend.isRemote() ? batches.size() : 0, batch);
            return batch;
        }

        void addForAllNodes(NamedCache cache, Change change) {
            add(cache.backend(), change);
            Backend relay = cache.backend().relay();
            if (relay != null) {
                add(relay, change.removal());
            }
        }

        CompletableFuture<Void> send() {
            CompletableFuture<?>[] applied = new CompletableFuture<?>[batches.size()];
            for (int i = 0; i < applied.length; i++) {
                applied[i] = batches.get(i).backend.apply(batches.get(i).changes);
            }
            return CompletableFuture.allOf(applied);
        }
    }
}
