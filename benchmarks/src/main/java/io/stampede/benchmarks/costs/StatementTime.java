package io.stampede.benchmarks.costs;

import com.zaxxer.hikari.HikariDataSource;
import io.stampede.benchmarks.app.Clock;
import io.stampede.benchmarks.app.Contender;
import io.stampede.benchmarks.app.Fleet;
import io.stampede.benchmarks.app.Product;
import io.stampede.benchmarks.report.Options;
import io.stampede.benchmarks.report.Table;
import io.stampede.benchmarks.report.Timings;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.jdbc.core.JdbcTemplate;

/** What the proxy of {@code evict-on-write} adds to a statement, with the borrowing of its connection. */
final class StatementTime {

    private static final String QUERY =
            "select p.id, p.name, p.price, s.amount from product p join stock s on s.id = p.id where p.id = ";

    private StatementTime() {}

    static Table measure(Options options, Table targets) {
        Table table = new Table("One statement on H2 in memory", "Statement", "No proxy", "Proxy", "Added");
        AtomicLong literal = new AtomicLong();
        Map<String, Consumer<JdbcTemplate>> statements = new LinkedHashMap<>();
        statements.put("A query with a parameter", jdbc -> jdbc.queryForList(QUERY + "?", 1));
        statements.put(
                "An update of a table that no cache reads",
                jdbc -> jdbc.update("update stock set amount = amount + 1 where id = ?", 1));
        statements.put("A query whose text is new", jdbc -> jdbc.queryForList(QUERY + literal.incrementAndGet()));
        List<String> settings = List.of("stampede.defaults.evict-on-write=true");
        try (Fleet fleet =
                new Fleet(Contender.LEASE, 1, node -> id -> Product.of(id, 1), settings, PoolTime.Pool.class)) {
            HikariDataSource pool = fleet.node(0).context().getBean(HikariDataSource.class);
            JdbcTemplate watched = new JdbcTemplate(pool);
            JdbcTemplate bare =
                    new JdbcTemplate((HikariDataSource) Objects.requireNonNull(AopProxyUtils.getSingletonTarget(pool)));
            watched.execute("create table product (id int primary key, name text, price int) as values (1, 'Tea', 3)");
            watched.execute("create table stock (id int primary key, amount int) as values (1, 0)");
            Clock.sleep(Fleet.SETTLING);
            statements.forEach((label, statement) -> {
                Turns turns = new Turns();
                turns.add("bare", 100, () -> {}, () -> statement.accept(bare));
                turns.add("watched", 100, () -> {}, () -> statement.accept(watched));
                Map<String, Timings> timings = turns.run(options.scaled(1000));
                double without = Objects.requireNonNull(timings.get("bare")).median();
                double added = Objects.requireNonNull(timings.get("watched")).median() - without;
                table.add(label, Table.time(without), Table.time(without + added), Table.time(added));
                targets.target(label + ", added by the proxy", Table.time(added), "at most 3 us", added <= 3000);
            });
        }
        return table;
    }
}
