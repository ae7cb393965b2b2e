package io.stampede.spring.jdbc;

import io.stampede.core.cache.NamedCache;
import io.stampede.core.cache.TableWatcher;
import io.stampede.core.concurrent.Futures;
import io.stampede.core.load.LoadContext;
import io.stampede.objects.key.TableGroups;
import io.stampede.spring.context.EventLoops;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Collects the tables that one load reads, and makes the load join their groups when its method returns. A nested load
 * without {@code evict-on-write} reads on behalf of the one around it. Only the load's own thread uses this object.
 */
public final class LoadTables implements TableWatcher.WatchedLoad {

    private static final ThreadLocal<@Nullable LoadTables> CURRENT = new ThreadLocal<>();

    private final NamedCache cache;
    private final LoadContext load;
    private final TableEvictions evictions;
    private final @Nullable LoadTables outer = CURRENT.get();
    private final Set<String> read = new HashSet<>();
    private final Set<String> readEarlier = new HashSet<>();
    private @Nullable String doubt;

    LoadTables(NamedCache cache, LoadContext load, TableEvictions evictions) {
        this.cache = cache;
        this.load = load;
        this.evictions = evictions;
    }

    LoadTables begin() {
        CURRENT.set(this);
        return this;
    }

    /** The innermost load on this thread whose cache has {@code evict-on-write}. */
    public static @Nullable LoadTables current() {
        return CURRENT.get();
    }

    /** @param uncommitted whether the connection has written any of these tables, and has yet to commit */
    void read(Access access, boolean uncommitted) {
        read.addAll(access.reads());
        doubt = access.doubt() == null ? doubt : access.doubt();
        if (uncommitted) {
            load.doNotStore();
        }
    }

    /**
     * Adds what an open connection had touched when the load began. Hibernate and MyBatis answer from such earlier reads
     * without running any SQL.
     */
    void readEarlier(Set<String> groups, long since, boolean uncommitted) {
        readEarlier.addAll(groups);
        load.readDataOf(since);
        if (uncommitted) {
            load.doNotStore();
        }
    }

    /** Makes the load depend on every table. The reason is one sentence, for the advice. */
    public void readUnknown(String why) {
        read.addAll(Access.READS_ALL);
        doubt = why;
    }

    @Override
    public void returned(boolean failed) {
        CURRENT.set(outer);
        load.groups().stream().filter(TableGroups::isOne).forEach(read::add);
        // A failure is not stored, but a load around this one may catch it and store what it makes of it.
        if (read.isEmpty() && (!failed || load.parent() != null)) {
            readUnknown("A load read no table on its own thread, through a DataSource bean.");
        }
        read.addAll(readEarlier);
        read.forEach(load::dependOn);
        cache.tables().recordReads(read);
        if (doubt != null && !failed) {
            cache.tables().recordDoubt(doubt);
            cache.stats().warnOnce("is evicted by a write of any table. " + doubt);
        }
        CompletableFuture<Boolean> watched =
                Futures.attempt(() -> evictions.watch(read)).exceptionally(failure -> false);
        if (!(EventLoops.isCurrentThread() ? watched.getNow(false) : watched.join())) {
            load.doNotStore();
        }
    }
}
