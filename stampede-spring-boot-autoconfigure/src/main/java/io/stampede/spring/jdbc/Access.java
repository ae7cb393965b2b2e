package io.stampede.spring.jdbc;

import io.stampede.objects.key.TableGroups;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What one statement does to the tables, as {@link TableGroups}. A write outdates a read if the two share a group.
 *
 * @param reads the groups that a load joins if it uses the statement's result
 * @param writes the groups that the statement's commit evicts
 * @param mayCommit whether the statement may commit by itself, as DDL and procedures can
 * @param doubt one sentence on why the tables that it reads are unknown, or null if they are known
 */
record Access(
        Set<String> reads,
        Set<String> writes,
        boolean mayCommit,
        boolean changesSchema,
        @Nullable String doubt) {

    static final Set<String> READS_ALL = Set.of(TableGroups.ANY_TABLE, TableGroups.UNKNOWN_WRITES);
    static final Set<String> WRITES_ALL = Set.of(TableGroups.UNKNOWN_WRITES);
}
