package io.stampede.spring.jdbc;

import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HashSet;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/**
 * Asks a database what its schema says of tables. JDBC's metadata has neither triggers nor the tables behind a view, so
 * each database needs a query of its own. Without one no table is known, and every statement counts as every table.
 */
final class Catalog {

    enum ObjectKind {
        /** A table or a view. */
        TABLE,
        /** To use this view, synonym or table with row security is to use what the SQL names. */
        USES,
        /** A write of this table writes or calls what the SQL names, by a cascade, a partition or a default. */
        ON_WRITE,
        /** The same, for a delete. */
        ON_DELETE,
        /** A write of this table runs a trigger or a rule. */
        TRIGGER,
        /** A function that may read any table. */
        READER,
        /** A function or procedure that may also write any table. */
        WRITER
    }

    /** Names are in lower case and have no schema, so tables of one name count as one. */
    record Fact(ObjectKind kind, String name, String sql) {}

    /** It takes no lock on a table, as printing a view's definition would, so a running migration cannot hold it up. */
    private static final String POSTGRESQL = """
            with spaces as (
              select oid from pg_namespace where nspname not in ('pg_catalog', 'information_schema', 'pg_toast')),
            tables as (
              select oid, relname::text as name, relkind from pg_class
              where relkind in ('r', 'p', 'v', 'm', 'f') and relpersistence <> 't'
                and relnamespace in (select oid from spaces)),
            routines as (
              select p.oid, proname::text as name, provolatile = 'v' and lanname not in ('c', 'internal') as writes
              from pg_proc p join pg_language l on l.oid = prolang
              where pronamespace in (select oid from spaces) and (provolatile <> 'i' or lanname not in ('c', 'internal'))),
            used (classid, oid, text) as (
              select 'pg_class'::regclass, oid, quote_ident(name) from tables
              union all select 'pg_proc'::regclass, oid, quote_ident(name) || '()' from routines),
            parts (classid, oid, owner, kind) as (
              select 'pg_rewrite'::regclass, oid, ev_class, 'USES' from pg_rewrite
              union all select 'pg_policy'::regclass, oid, polrelid, 'USES' from pg_policy
              union all select 'pg_attrdef'::regclass, oid, adrelid, 'ON_WRITE' from pg_attrdef
              union all select 'pg_constraint'::regclass, oid, conrelid, 'ON_WRITE' from pg_constraint where contype = 'c'),
            links (kind, owner, other) as (
              select 'ON_WRITE', inhparent, inhrelid from pg_inherits
              union all select 'ON_WRITE', inhrelid, inhparent from pg_inherits
              union all select 'ON_WRITE', confrelid, conrelid from pg_constraint where confupdtype in ('c', 'n', 'd')
              union all select 'ON_DELETE', confrelid, conrelid from pg_constraint where confdeltype in ('c', 'n', 'd'))
            select 'TABLE', name, '' from tables
            union select case when writes then 'WRITER' else 'READER' end, name, '' from routines
            union select 'TRIGGER', name, '' from tables
              where oid in (select tgrelid from pg_trigger where not tgisinternal)
                or oid in (select ev_class from pg_rewrite where ev_type <> '1')
            union select kind, t.name, quote_ident(o.name) from links
              join tables t on t.oid = owner join tables o on o.oid = other
            union select kind, t.name, u.text from parts p join tables t on t.oid = owner and relkind <> 'm'
              join pg_depend d on d.classid = p.classid and d.objid = p.oid
              join used u on u.classid = d.refclassid and u.oid = d.refobjid
            """;

    private static final String H2 = """
            with links (parent, child, update_rule, delete_rule) as (
              select p.table_name, quote_ident(c.table_name), update_rule, delete_rule
              from information_schema.referential_constraints r
              join information_schema.table_constraints p
                on p.constraint_schema = r.unique_constraint_schema and p.constraint_name = r.unique_constraint_name
              join information_schema.table_constraints c
                on c.constraint_schema = r.constraint_schema and c.constraint_name = r.constraint_name)
            select 'TABLE', table_name, '' from information_schema.tables
              where upper(table_schema) not in ('INFORMATION_SCHEMA', 'PG_CATALOG')
                and table_type in ('BASE TABLE', 'VIEW')
            union select 'USES', table_name, view_definition from information_schema.views
            union select 'TABLE', synonym_name, '' from information_schema.synonyms
            union select 'USES', synonym_name, quote_ident(synonym_for) from information_schema.synonyms
            union select 'ON_WRITE', table_name, concat_ws(' ', column_default, column_on_update, generation_expression)
              from information_schema.columns where coalesce(column_default, column_on_update, generation_expression) like '%(%'
            union select 'ON_WRITE', parent, child from links where update_rule not in ('RESTRICT', 'NO ACTION')
            union select 'ON_DELETE', parent, child from links where delete_rule not in ('RESTRICT', 'NO ACTION')
            union select 'TRIGGER', event_object_table, '' from information_schema.triggers
            union select case is_deterministic when 'YES' then 'READER' else 'WRITER' end, routine_name, ''
              from information_schema.routines where upper(routine_schema) <> 'PG_CATALOG'
            """;

    private static final Map<String, String> QUERIES = Map.of("PostgreSQL", POSTGRESQL, "H2", H2);

    private Catalog() {}

    static Set<Fact> read(Connection connection) throws SQLException {
        Set<Fact> facts = new HashSet<>();
        DatabaseMetaData database = connection.getMetaData();
        String query = QUERIES.get(database.getDatabaseProductName());
        if (query == null) {
            addWriters(database.getProcedures(null, null, "%"), facts);
            addWriters(database.getFunctions(null, null, "%"), facts);
            return facts;
        }
        try (Statement statement = connection.createStatement();
                ResultSet rows = statement.executeQuery(query)) {
            while (rows.next()) {
                facts.add(new Fact(
                        ObjectKind.valueOf(rows.getString(1)),
                        rows.getString(2).toLowerCase(Locale.ROOT),
                        Objects.requireNonNullElse(rows.getString(3), "")));
            }
        }
        return facts;
    }

    /** SQL Server adds a semicolon and a number to each name. */
    private static void addWriters(ResultSet routines, Set<Fact> facts) throws SQLException {
        try (routines) {
            while (routines.next()) {
                facts.add(new Fact(
                        ObjectKind.WRITER,
                        routines.getString(3).toLowerCase(Locale.ROOT).replaceFirst(";\\d+$", ""),
                        ""));
            }
        }
    }
}
