package io.stampede.spring.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.objects.key.TableGroups;
import io.stampede.testing.PostgresServer;
import io.stampede.testing.Slowest;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.ConnectionCallback;

/** Each line of these tables is a statement, the tables that it reads, and those that it writes. A star means all. */
class SchemaTest {

    private static final String MORE_TABLES = """
            create table author (id bigint primary key);
            create table book (id bigint primary key, writer bigint references author on delete cascade);
            create table review (subject bigint references book on delete set null);
            create table "Order Items" (id bigint, "update" bigint);
            create view best_offer as select max(version) as version from offer;
            """;

    private static final String EVERYWHERE = """
            select version from price where id = ? | price |
            SELECT * FROM public."PRICE" p, Stock s | price stock |
            (select 1 from price) union (select 1 from stock) | price stock |
            with price as (select * from price) select * from price | price |
            select * from price for update | price |
            select * from price for no key update skip locked | price |
            /* update stock */ select 'delete from stock; it''s' from price -- drop stock | price |
            select '\\', version from price where x = 'y' | price |
            select 'a\\'b' from price | price |
            select $$it's$$ from price where x = 'y' | price |
            select 1 /* a /* b */ it's */ from price where x = 'y' | price |
            select "update" from "Order Items" | order items |
            select * from best_offer | best_offer offer price stock |
            select 1 | |
            set time zone 'UTC' | |
            select * from information_schema.tables | * |
            update price set version = 1 | price | price
            select 1; delete from price | price | price
            with gone as (delete from price returning *) select * from gone | price | price
            merge into price using stock on true when matched then delete | price stock | price stock
            update offer set version = 1 | offer price stock | offer price stock
            update shelf set version = 1 | shelf | shelf slot
            insert into author values (1) | author | author
            delete from author | author | author book review
            insert into delivery values (1, 1) | delivery | *
            insert into nowhere values (1) | * | *
            call recount(1, 1) | * | *
            {call recount(?, ?)} | * | *
            select recount (1, 1) from price | * | *
            truncate price, stock | * | *
            commit | * | *
            /* select /* nested */ */ truncate price | * | *
            """;

    private static Schema read(Depot depot, String more) {
        depot.outside.execute(MORE_TABLES + more);
        return new Schema(depot.outside.execute((ConnectionCallback<Set<Catalog.Fact>>) Catalog::read));
    }

    private static void assertFinds(Schema schema, String table) {
        assertThat(table.lines().map(line -> {
                    String sql = line.substring(0, line.indexOf(" |"));
                    Access access = schema.accessOf(sql);
                    return sql + " |" + names(access.reads(), TableGroups.ANY_TABLE, TableGroups.UNKNOWN_WRITES) + " |"
                            + names(access.writes(), TableGroups.UNKNOWN_WRITES, TableGroups.ANY_TABLE);
                }))
                .containsExactlyElementsOf(table.lines().toList());
    }

    /** @param always the group by which a statement meets the other side's unknown statements */
    private static String names(Set<String> groups, String all, String always) {
        if (groups.contains(all)) {
            return " *";
        }
        assertThat(groups.isEmpty() || groups.contains(always)).isTrue();
        return groups.stream()
                .filter(group -> !group.equals(always))
                .map(group -> " " + TableGroups.tableOf(group))
                .sorted()
                .collect(Collectors.joining());
    }

    @Test
    void findsTheTablesOfStatementsOnH2() {
        assertFinds(read(Depot.onH2(), """
                        create synonym cost for price;
                        create alias root deterministic for 'java.lang.Math.sqrt';
                        create alias draw for 'java.lang.Math.random';
                        create table lot (id double default draw());
                        """), EVERYWHERE + """
                select * from cost | cost price |
                select root(version) from price | * |
                insert into lot default values | lot | *
                """);
    }

    @Test
    @Slowest
    void findsTheTablesOfStatementsOnPostgresql() {
        try (PostgresServer server = PostgresServer.start()) {
            assertFinds(read(new Depot(server.jdbcUrl()), """
                            create table event (day int) partition by range (day);
                            create table event_1 partition of event for values from (1) to (2);
                            create function total() returns numeric stable language sql as 'select sum(version) from price';
                            create function draw() returns int language sql as 'update tally set version = 1 returning 1';
                            create view totals as select total();
                            create table lot (id int default draw());
                            create materialized view snapshot as select * from price;
                            create policy own on rating using (id in (select id from label));
                            create rule copy as on insert to received do also update tally set version = 2;
                            """), EVERYWHERE + """
                    insert into event values (1) | event | event event_1
                    insert into event_1 values (1) | event_1 | event event_1
                    select total() | * |
                    select * from totals | * |
                    select draw() | * | *
                    insert into lot default values | lot | *
                    select * from snapshot | snapshot |
                    refresh materialized view snapshot | * | *
                    select * from rating | label rating |
                    insert into received values (9, 9) | received tally | *
                    """);
        }
    }

    @Test
    void withNoKnownTableEveryStatementCountsAsEveryTable() {
        assertFinds(read(Depot.onH2(), "").withoutTables(), """
                select * from price | * |
                update price set version = 1 | * | *
                select recount(1, 1) | * | *
                """);
    }
}
