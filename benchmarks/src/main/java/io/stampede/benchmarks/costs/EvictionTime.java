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
import java.util.Map;
import java.util.Objects;
import java.util.function.LongConsumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/** How long evictions take in a healthy fleet of four, when every node has just read the keys. */
final class EvictionTime {

    private static final int NODES = 4;
    private static final int TURNS = 30;

    /** Each round takes the next keys, out of as many as fit in a cache with room to spare. */
    private static final int KEYS = 4000;

    private static final String RAW = "Raw Lettuce GET";
    private static final String ONE = Contender.LEASE.label();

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

    private final Turns turns = new Turns();
    private long firstKey;

    private EvictionTime() {}

    static Table measure(Options options, Table targets) {
        Map<String, Timings> timings = new EvictionTime().time(options);
        double trip = median(timings, RAW);
        Table table = new Table("Evictions in a fleet of " + NODES, "", "Median", "p90", "Raw round trips");
        timings.forEach((label, each) ->
                table.add(label, Table.time(each.median()), Table.time(each.at(0.9)), each.median() / trip));
        double one = median(timings, ONE);
        double hundred = median(timings, transactionOf(100));
        atMost(5, "An eviction against a raw round trip", one / trip, targets);
        atMost(5, "100 evictions in a transaction against one alone", hundred / one, targets);
        atMost(2, "The same against a transaction with 3", hundred / median(timings, transactionOf(3)), targets);
        return table;
    }

    private Map<String, Timings> time(Options options) {
        Contender plain = Contender.REDIS.variant("immediate", "immediateWrites", "catalog.immediate-writes=true");
        try (Fleet ours = start(Contender.LEASE);
                Fleet cacheable = start(plain);
                Fleet redisson = start(Contender.REDISSON);
                RawRedis raw = RawRedis.to(ours.redis());
                BareBroadcast bare = new BareBroadcast(ours.redis().address(), NODES)) {
            raw.commands().set("raw", "value");
            turns.add(RAW, 2000, () -> {}, () -> raw.commands().get("raw"));
            turns.add("Raw Lettuce PUBLISH, answered by " + (NODES - 1) + " subscribers", 400, () -> {}, bare::run);
            Map<String, String> hundred =
                    IntStream.range(0, 100).boxed().collect(Collectors.toMap(id -> "raw:" + id, id -> "value"));
            String[] keys = hundred.keySet().toArray(String[]::new);
            turns.add(
                    "Raw Lettuce DEL of 100 keys",
                    100,
                    () -> raw.commands().mset(hundred),
                    () -> raw.commands().del(keys));
            addAlone(ONE, ours);
            addTransaction(ours, 0, 400);
            addTransaction(ours, 3, 100);
            addTransaction(ours, 100, 8);
            addAlone(plain.label(), cacheable);
            addAlone(Contender.REDISSON.label(), redisson);
            Clock.sleep(Fleet.SETTLING);
            return turns.run(options.scaled(TURNS));
        }
    }

    private void addAlone(String label, Fleet fleet) {
        turns.add(label, 400, () -> readNext(fleet, 1), () -> fleet.catalog(0).evict(firstKey));
    }

    private void addTransaction(Fleet fleet, int keys, int rounds) {
        TransactionTemplate transaction =
                new TransactionTemplate(fleet.node(0).context().getBean(JdbcTransactionManager.class));
        turns.add(
                transactionOf(keys),
                rounds,
                () -> readNext(fleet, keys),
                () -> transaction.executeWithoutResult(status -> forEach(keys, fleet.catalog(0)::evict)));
    }

    private void readNext(Fleet fleet, int keys) {
        firstKey = (firstKey + keys) % KEYS;
        for (int node = 0; node < NODES; node++) {
            forEach(keys, fleet.catalog(node)::find);
        }
    }

    private void forEach(int keys, LongConsumer action) {
        for (int i = 0; i < keys; i++) {
            action.accept(firstKey + i);
        }
    }

    private static String transactionOf(int evictions) {
        return ONE + ", a transaction with " + evictions;
    }

    private static double median(Map<String, Timings> timings, String label) {
        return Objects.requireNonNull(timings.get(label)).median();
    }

    private static void atMost(int target, String measure, double ratio, Table targets) {
        targets.target(measure, Table.times(ratio), "at most " + target + " x", ratio <= target);
    }

    private static Fleet start(Contender contender) {
        return new Fleet(contender, NODES, node -> id -> Product.of(id, 0), List.of(), Transactions.class);
    }
}
