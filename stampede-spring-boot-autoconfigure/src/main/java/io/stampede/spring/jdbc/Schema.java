package io.stampede.spring.jdbc;

import io.stampede.objects.key.TableGroups;
import io.stampede.spring.jdbc.Catalog.Fact;
import io.stampede.spring.jdbc.Catalog.ObjectKind;
import io.stampede.spring.jdbc.SqlWords.Effect;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** One state of a database's schema, which tells what a statement reads and writes. It errs towards more tables. */
final class Schema {

    private static final int MOST_STATEMENTS = 2_000;
    private static final int LONGEST_REMEMBERED = 10_000;

    private static final Set<ObjectKind> OF_READ = EnumSet.of(ObjectKind.USES);
    private static final Set<ObjectKind> OF_WRITE = EnumSet.of(ObjectKind.USES, ObjectKind.ON_WRITE);
    private static final Set<ObjectKind> OF_DELETE =
            EnumSet.of(ObjectKind.USES, ObjectKind.ON_WRITE, ObjectKind.ON_DELETE);

    private record Link(ObjectKind kind, SqlWords words) {}

    private final Set<Fact> facts;

    /** The group of each table. */
    private final Map<String, String> tables = new HashMap<>();

    private final Map<String, List<Link>> links = new HashMap<>();

    /** Whether each routine may write. */
    private final Map<String, Boolean> routines = new HashMap<>();

    /** The names of tables and routines that are not one word. */
    private final Set<String> oddNames = new HashSet<>();

    private final Map<String, Access> remembered = new ConcurrentHashMap<>();

    Schema(Set<Fact> facts) {
        this.facts = facts;
        for (Fact fact : facts) {
            String name = fact.name();
            switch (fact.kind()) {
                case TABLE -> tables.put(name, TableGroups.of(name));
                case READER, WRITER -> routines.merge(name, fact.kind() == ObjectKind.WRITER, Boolean::logicalOr);
                default ->
                    links.computeIfAbsent(name, unused -> new ArrayList<>())
                            .add(new Link(fact.kind(), new SqlWords(fact.sql())));
            }
            if (!name.chars().allMatch(SqlWords::isInWord)) {
                oddNames.add(name);
            }
        }
    }

    boolean equalsInContent(Schema other) {
        return facts.equals(other.facts);
    }

    /** What is safe to assume while the schema is changing. */
    Schema withoutTables() {
        return new Schema(
                facts.stream().filter(fact -> fact.kind() == ObjectKind.WRITER).collect(Collectors.toSet()));
    }

    Access accessOf(String sql) {
        Access access = remembered.get(sql);
        if (access == null) {
            access = analyze(new SqlWords(sql));
            if (remembered.size() >= MOST_STATEMENTS) {
                remembered.clear();
            }
            if (sql.length() <= LONGEST_REMEMBERED) {
                remembered.put(sql, access);
            }
        }
        return access;
    }

    private Access analyze(SqlWords words) {
        if (words.effect() == Effect.UNKNOWN) {
            return new Access(
                    Access.READS_ALL,
                    Access.WRITES_ALL,
                    /* mayCommit= */ true,
                    words.mayChangeSchema(),
                    "A load ran a procedure, or another statement that may write any table, and so evicted itself.");
        }
        boolean writes = words.effect() == Effect.WRITES;
        Reach read = new Reach(words, OF_READ);
        Reach written = writes ? new Reach(words, words.mayDelete() ? OF_DELETE : OF_WRITE) : read;
        boolean namesNoTable = read.groups.isEmpty() && (writes || words.readsFromSomewhere());
        Set<String> writesTo = Set.of();
        if (written.callsWriter || (writes && (namesNoTable || written.hasTrigger))) {
            writesTo = Access.WRITES_ALL;
        } else if (writes) {
            writesTo = with(written.groups, TableGroups.ANY_TABLE);
        }
        String doubt = read.routine != null
                ? "A load called the function " + read.routine + ", which may "
                        + (read.callsWriter ? "write any table, so that the load evicted itself." : "read any table.")
                : namesNoTable ? "A load ran a statement that names no table that Stampede knows." : null;
        Set<String> readsFrom = doubt != null
                ? Access.READS_ALL
                : read.groups.isEmpty() ? Set.of() : with(read.groups, TableGroups.UNKNOWN_WRITES);
        return new Access(readsFrom, writesTo, /* mayCommit= */ false, /* changesSchema= */ false, doubt);
    }

    private static Set<String> with(Set<String> groups, String more) {
        if (groups.contains(more)) {
            return Set.copyOf(groups);
        }
        String[] all = groups.toArray(new String[groups.size() + 1]);
        all[groups.size()] = more;
        return Set.of(all);
    }

    /** The tables and routines that a statement names, and all that these kinds of link lead to from there. */
    private final class Reach {
        private final Set<String> groups = new HashSet<>();
        private final Deque<SqlWords> next = new ArrayDeque<>(2);
        private final Set<ObjectKind> followed;
        private @Nullable String routine;
        private boolean callsWriter;
        private boolean hasTrigger;

        Reach(SqlWords statement, Set<ObjectKind> followed) {
            this.followed = followed;
            for (SqlWords words = statement; words != null; words = next.poll()) {
                words.names.forEach(this::addTable);
                words.calls.forEach(this::addRoutine);
                for (String name : oddNames) {
                    if (words.contains(name)) {
                        addTable(name);
                        addRoutine(name);
                    }
                }
            }
        }

        private void addTable(String name) {
            String group = tables.get(name);
            if (group != null && groups.add(group)) {
                for (Link link : links.getOrDefault(name, List.of())) {
                    hasTrigger |= link.kind == ObjectKind.TRIGGER;
                    if (followed.contains(link.kind)) {
                        next.add(link.words);
                    }
                }
            }
        }

        private void addRoutine(String name) {
            Boolean writes = routines.get(name);
            if (writes != null && !callsWriter) {
                routine = name;
                callsWriter = writes;
            }
        }
    }
}
