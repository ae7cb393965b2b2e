package io.stampede.spring.jdbc;

import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/**
 * Keeps the {@link Schema} of one {@code DataSource} up to date. It is read at first use, after DDL through any node, and
 * once a minute for the sake of other programs' DDL. Between this node's DDL and the next reading, no table is known.
 *
 * <p>The lock lets one thread read at a time. That thread has its connection already, so it waits for no pool.
 */
final class CurrentSchema {

    private static final Log log = LogFactory.getLog(CurrentSchema.class);
    private static final long READ_EVERY = Duration.ofMinutes(1).toNanos();

    /** The two numbers are those that {@link TableEvictions} gave before the reading. */
    private record Reading(Schema schema, Schema whileChanging, long ownDdl, long fleetVersion) {}

    private final String bean;
    private final TableEvictions evictions;
    private final Lock lock = new ReentrantLock();
    private final AtomicLong nextReading = new AtomicLong(Long.MAX_VALUE);
    private volatile Reading last = new Reading(new Schema(Set.of()), new Schema(Set.of()), -1, 0);

    CurrentSchema(String bean, TableEvictions evictions) {
        this.bean = bean;
        this.evictions = evictions;
    }

    Schema get() {
        Reading reading = last;
        return reading.ownDdl == evictions.ownDdl() ? reading.schema : reading.whileChanging;
    }

    /** Reads the schema if that is due, and returns whether it was. The connection may then be in a transaction. */
    boolean updateOn(Connection connection) {
        long now = evictions.now();
        long due = nextReading.get();
        boolean aged = now > due && nextReading.compareAndSet(due, now + READ_EVERY);
        long fleetVersion = evictions.schemaVersion();
        if (!aged && isCurrent(fleetVersion)) {
            return false;
        }
        boolean changedUnnoticed;
        lock.lock();
        try {
            changedUnnoticed = (aged || !isCurrent(fleetVersion)) && read(connection, fleetVersion);
            nextReading.set(now + READ_EVERY);
        } finally {
            lock.unlock();
        }
        if (changedUnnoticed) {
            evictions.evict(Access.WRITES_ALL);
        }
        return true;
    }

    private boolean isCurrent(long fleetVersion) {
        Reading reading = last;
        return reading.ownDdl == evictions.ownDdl()
                && (fleetVersion == WatchedTables.NOTHING || fleetVersion == reading.fleetVersion);
    }

    /** Returns whether statements may have been judged by a schema that was no longer true. */
    private boolean read(Connection connection, long fleetVersion) {
        Reading before = last;
        long ownDdl = evictions.ownDdl();
        Schema schema;
        try {
            schema = new Schema(Catalog.read(connection));
        } catch (SQLException e) {
            log.warn(
                    "Stampede cannot read the schema of the DataSource '" + bean + "'. Until it can, each write evicts"
                            + " every cache that has evict-on-write.",
                    e);
            schema = before.whileChanging;
        }
        last = new Reading(schema, schema.withoutTables(), ownDdl, fleetVersion);
        return before.ownDdl == ownDdl && !schema.equalsInContent(before.schema);
    }
}
