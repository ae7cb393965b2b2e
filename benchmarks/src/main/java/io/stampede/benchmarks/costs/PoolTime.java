package io.stampede.benchmarks.costs;

import static java.util.Objects.requireNonNull;

import com.zaxxer.hikari.HikariDataSource;
import io.stampede.benchmarks.app.Clock;
import io.stampede.benchmarks.app.Contender;
import io.stampede.benchmarks.app.Fleet;
import io.stampede.benchmarks.app.Product;
import io.stampede.benchmarks.report.Options;
import io.stampede.benchmarks.report.Table;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.ConnectionCallback;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/** How long a burst of misses takes when some callers are in transactions, against the same calls with no cache. */
final class PoolTime {

    private static final int POOL = 10;
    private static final int BUDGET = 8;

    static class Pool {

        @Bean
        HikariDataSource dataSource() {
            HikariDataSource pool = new HikariDataSource();
            pool.setJdbcUrl("jdbc:h2:mem:" + UUID.randomUUID());
            pool.setMaximumPoolSize(POOL);
            return pool;
        }

        @Bean
        JdbcTransactionManager transactionManager(HikariDataSource pool) {
            return new JdbcTransactionManager(pool);
        }
    }

    private final int calls;
    private final JdbcTemplate[] templates;
    private final Burst burst = new Burst(Duration.ofMillis(25));

    private PoolTime(int nodes, int calls) {
        this.calls = calls;
        templates = new JdbcTemplate[nodes];
    }

    static Table measure(Options options, Table targets) {
        Table table = new Table(
                "Cold keys through a pool of 10 on each node",
                "Nodes",
                "Budget",
                "In a transaction",
                "Calls a key",
                "No cache",
                "Stampede",
                "Ratio",
                "Loads",
                "Peak");
        double worst = 0;
        for (int nodes = 1; nodes <= 2; nodes++) {
            for (boolean declared : List.of(true, false)) {
                worst = Math.max(worst, new PoolTime(nodes, options.scaled(1000)).addRows(table, declared));
            }
        }
        targets.target("A burst through a pool, against no cache", Table.times(worst), "at most 2 x", worst <= 2);
        return table;
    }

    /** Returns the worst ratio. The budget grows with the pools, since half as many queries must take twice as long. */
    private double addRows(Table table, boolean declared) {
        int nodes = templates.length;
        List<String> settings = declared
                ? Burst.budget(BUDGET * nodes)
                : List.of("stampede.defaults.upstream=source", "stampede.upstreams.source.concurrency=auto");
        try (Fleet fleet = new Fleet(Contender.LEASE, nodes, node -> id -> query(node, id), settings, Pool.class)) {
            for (int node = 0; node < nodes; node++) {
                templates[node] = new JdbcTemplate(fleet.node(node).context().getBean(HikariDataSource.class));
            }
            Clock.sleep(Fleet.SETTLING);
            run(fleet, 2, 1, true); // for the compiler
            double worst = 0;
            for (int[] mix : new int[][] {{2, 1}, {10, 1}, {2, 4}}) {
                double bare = run(fleet, mix[0], mix[1], false).nanos();
                Burst.Result cached = run(fleet, mix[0], mix[1], true);
                worst = Math.max(worst, cached.nanos() / bare);
                table.add(
                        nodes,
                        declared ? BUDGET * nodes : "automatic",
                        "1 in " + mix[0],
                        mix[1],
                        Table.time(bare),
                        Table.time(cached.nanos()),
                        Table.times(cached.nanos() / bare),
                        cached.loads(),
                        cached.peak());
            }
            return worst;
        }
    }

    private Burst.Result run(Fleet fleet, int oneIn, int callsPerKey, boolean cached) {
        List<TransactionTemplate> transactions = IntStream.range(0, fleet.size())
                .mapToObj(node ->
                        new TransactionTemplate(fleet.node(node).context().getBean(JdbcTransactionManager.class)))
                .toList();
        return burst.run(calls, callsPerKey, (thread, id) -> {
            int node = thread / oneIn % fleet.size();
            Runnable read = cached ? () -> fleet.catalog(node).find(id) : () -> query(node, id);
            if (thread % oneIn == 0) {
                transactions.get(node).executeWithoutResult(status -> read.run());
            } else {
                read.run();
            }
        });
    }

    private Product query(int node, long id) {
        return requireNonNull(templates[node].execute((ConnectionCallback<Product>) connection -> burst.load(id)));
    }
}
