package io.stampede.benchmarks.costs;

import io.stampede.benchmarks.app.Clock;
import io.stampede.benchmarks.app.Contender;
import io.stampede.benchmarks.app.Fleet;
import io.stampede.benchmarks.app.Product;
import io.stampede.benchmarks.app.RawRedis;
import io.stampede.benchmarks.report.Options;
import io.stampede.benchmarks.report.Table;
import io.stampede.benchmarks.report.Timings;
import java.util.List;
import java.util.stream.LongStream;
import javax.sql.DataSource;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/** How long evictions take in a healthy fleet of four, when every node has just read the keys. */
final class EvictionTime {

    private static final int NODES = 4;

    /** Real transactions, on a database in memory. */
    static class Transactions {

        @Bean
        SingleConnectionDataSource dataSource() {
            return new SingleConnectionDataSource("jdbc:h2:mem:", true);
        }

        @Bean
        JdbcTransactionManager transactionManager(DataSource dataSource) {
            return new JdbcTransactionManager(dataSource);
        }
    }

    private final Options options;
    private final Table table = new Table("Evictions in a fleet of " + NODES, "", "Median", "p90", "Raw round trips");
    private double roundTrip;

    private EvictionTime(Options options) {
        this.options = options;
    }

    static Table measure(Options options, Table targets) {
        EvictionTime evictions = new EvictionTime(options);
        evictions.ours(targets);
        evictions.peer(Contender.REDIS.variant("immediate", "immediateWrites", "catalog.immediate-writes=true"));
        evictions.peer(Contender.REDISSON);
        return evictions.table;
    }

    private void ours(Table targets) {
        try (Fleet fleet = start(Contender.LEASE);
                RawRedis raw = RawRedis.to(fleet.redis())) {
            Clock.sleep(Fleet.SETTLING);
            Timings single = time(fleet, 1, 3000, () -> fleet.catalog(0).evict(0));
            raw.commands().set("raw", "value");
            Timings gets = time(fleet, 0, 15_000, () -> raw.commands().get("raw"));
            roundTrip = gets.median();
            add("Raw Lettuce GET", gets);
            add(Contender.LEASE.label(), single);
            inTransaction(fleet, 0, 1000);
            inTransaction(fleet, 1, 500);
            double few = inTransaction(fleet, 3, 300);
            double many = inTransaction(fleet, 100, 40);
            double trips = single.median() / roundTrip;
            targets.target("An eviction against a raw round trip", Table.times(trips), "at most 5 x", trips <= 5);
            targets.target(
                    "100 evictions in a transaction against 3",
                    Table.times(many / few),
                    "about the same: at most 2 x",
                    many / few <= 2);
        }
    }

    private void peer(Contender contender) {
        try (Fleet fleet = start(contender)) {
            add(contender.label(), time(fleet, 1, 1000, () -> fleet.catalog(0).evict(0)));
        }
    }

    private double inTransaction(Fleet fleet, int evictions, int rounds) {
        TransactionTemplate transaction =
                new TransactionTemplate(fleet.node(0).context().getBean(JdbcTransactionManager.class));
        Timings timings = time(
                fleet,
                evictions,
                rounds,
                () -> transaction.executeWithoutResult(
                        status -> LongStream.range(0, evictions).forEach(fleet.catalog(0)::evict)));
        add(Contender.LEASE.label() + ", a transaction with " + evictions, timings);
        return timings.median();
    }

    /** Before each round, all nodes read so many keys. As many rounds go unmeasured first, for the JIT compiler. */
    private Timings time(Fleet fleet, int keys, int fullRounds, Runnable action) {
        int rounds = options.scaled(fullRounds);
        long[] times = new long[2 * rounds];
        for (int round = 0; round < times.length; round++) {
            for (int node = 0; node < NODES; node++) {
                LongStream.range(0, keys).forEach(fleet.catalog(node)::find);
            }
            long began = System.nanoTime();
            action.run();
            times[round] = System.nanoTime() - began;
        }
        return new Timings(LongStream.of(times).skip(rounds));
    }

    private void add(String label, Timings timings) {
        table.add(label, Table.time(timings.median()), Table.time(timings.at(0.9)), timings.median() / roundTrip);
    }

    private static Fleet start(Contender contender) {
        return new Fleet(contender, NODES, node -> id -> Product.of(id, 0), List.of(), Transactions.class);
    }
}
