package io.stampede.spring.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.jooq.impl.DSL.field;
import static org.jooq.impl.DSL.table;

import io.stampede.Mode;
import io.stampede.StampedeSafe;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Node;
import io.stampede.spring.jdbc.Depot.Price;
import io.stampede.spring.jdbc.Depot.Ratings;
import io.stampede.spring.jdbc.Depot.Stock;
import io.stampede.testing.PostgresServer;
import io.stampede.testing.Slow;
import io.stampede.testing.Slowest;
import jakarta.persistence.EntityManager;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.jooq.DSLContext;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.context.annotation.Bean;
import org.springframework.data.jdbc.core.JdbcAggregateTemplate;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/**
 * Two nodes run a seeded mix of writes and cached reads, with no evicting annotation. Versions only rise, so a call is
 * outdated if it gets a lower one than had been committed when it began. {@code -Dtables.seed=7} tries another mix.
 */
@Slow
@Timeout(240)
class TableHistoryTest extends FleetTest {

    private static final long SEED = Long.getLong("tables.seed", 1);
    private static final int THREADS = 4;
    private static final int CALLS_PER_WRITE = 200;

    enum Table {
        PRICE,
        STOCK,
        RATING,
        LABEL,
        SLOT,
        RECEIVED,
        TALLY
    }

    /** Reads and writes each table through its own library, and caches nothing. */
    static class Rows {
        static final AtomicLong READS = new AtomicLong();

        @Autowired
        EntityManager entities;

        @Autowired
        JdbcTemplate jdbc;

        @Autowired
        JdbcAggregateTemplate aggregates;

        @Autowired
        Ratings ratings;

        @Autowired
        DSLContext jooq;

        long read(Table table, long id) {
            READS.incrementAndGet();
            return switch (table) {
                case PRICE -> Price.find(entities, id).version;
                case STOCK -> aggregates.findById(id, Stock.class).version();
                case RATING -> ratings.find(id);
                case LABEL ->
                    jooq.select(field("version", Long.class))
                            .from("label")
                            .where(field("id").eq(id))
                            .fetchSingle()
                            .value1();
                default -> query(table.name(), id);
            };
        }

        long query(String table, long id) {
            return jdbc.queryForObject("select version from " + table + " where id = ?", Long.class, id);
        }

        void write(Table table, long id, long version, boolean inTransaction, boolean otherWay) {
            switch (table) {
                case PRICE -> {
                    if (!inTransaction) {
                        jdbc.batchUpdate("update price set version = " + version + " where id = " + id);
                    } else if (otherWay) {
                        entities.createQuery("update Price set version = ?1 where id = ?2")
                                .setParameter(1, version)
                                .setParameter(2, id)
                                .executeUpdate();
                    } else {
                        Price.find(entities, id).version = version;
                    }
                }
                case STOCK -> aggregates.update(new Stock(id, version));
                case RATING -> ratings.set(id, version);
                case LABEL ->
                    jooq.update(table("label"))
                            .set(field("version"), version)
                            .where(field("id").eq(id))
                            .execute();
                case SLOT -> cascade(id, version);
                case RECEIVED -> jdbc.update("insert into delivery values (?, ?)", id, version);
                case TALLY -> jdbc.execute("call recount(" + id + ", " + version + ")");
            }
        }

        /** H2 may report a broken foreign key if two sessions cascade through it at once, even for different rows. */
        private void cascade(long id, long version) {
            synchronized (Rows.class) {
                jdbc.update("update shelf set version = ? where id = ?", version, id);
            }
        }
    }

    static class Inner {
        @Autowired
        Rows rows;

        @StampedeSafe(name = "shared")
        public long shared(Table table, long id) {
            return rows.read(table, id);
        }

        @StampedeSafe(name = "local", mode = Mode.LOCAL)
        public long local(Table table, long id) {
            return rows.read(table, id);
        }

        @Cacheable("adopted")
        public long adopted(Table table, long id) {
            return rows.read(table, id);
        }

        @StampedeSafe(name = "offers")
        public long offer(long id) {
            return rows.query("offer", id);
        }
    }

    static class Outer {
        @Autowired
        Inner inner;

        @Autowired
        Rows rows;

        /** It runs no SQL of its own. */
        @StampedeSafe(name = "nested")
        public long nested(Table table, long id) {
            return id % 2 == 0 ? inner.shared(table, id) : inner.local(table, id);
        }

        @StampedeSafe(name = "mixed")
        public long mixed(long id) {
            return inner.offer(id) + rows.read(Table.LABEL, id);
        }
    }

    @EnableCaching
    static class SpringCaches {
        @Bean
        CacheManager cacheManager() {
            return new ConcurrentMapCacheManager();
        }
    }

    private final AtomicLongArray committed = new AtomicLongArray(Table.values().length * (Depot.ROWS + 1));
    private final List<Object> rowLocks =
            Stream.generate(Object::new).limit(committed.length()).toList();
    private final Queue<String> outdated = new ConcurrentLinkedQueue<>();

    @Test
    void noCallGetsOlderDataThanACommitBeforeIt() {
        assertNoneOutdated(Depot.onH2(), 10_000);
    }

    @Slowest
    @ParameterizedTest
    @ValueSource(strings = {"H2", "PostgreSQL"})
    void norDoesAnyOfTwoHundredThousand(String database) {
        assertNoneOutdated(depot(database), 200_000);
    }

    @Slowest
    @ParameterizedTest
    @ValueSource(strings = {"H2", "PostgreSQL"})
    void withoutEvictOnWriteMostCallsDo(String database) {
        run(depot(database), false, 20_000);

        assertThat(outdated.size()).isGreaterThan(10_000);
    }

    private Depot depot(String database) {
        return database.equals("H2")
                ? Depot.onH2()
                : new Depot(closing(PostgresServer.start()).jdbcUrl());
    }

    private void assertNoneOutdated(Depot depot, int calls) {
        run(depot, true, calls);

        assertThat(outdated).as("outdated calls with seed %d", SEED).isEmpty();
        assertThat(Rows.READS.get()).as("reads of the database").isLessThan(calls / 2);
    }

    private void run(Depot depot, boolean evictOnWrite, int calls) {
        List<Node> nodes = depot.withAllLibraries(
                        app(Mode.LEASE, Rows.class, Inner.class, Outer.class, SpringCaches.class))
                .properties("stampede.defaults.evict-on-write=" + evictOnWrite, "stampede.caches.adopted.adopt=true")
                .start(2);
        Rows.READS.set(0);
        List<Caller<Boolean>> threads = callers(THREADS, thread -> {
            Random random = new Random(SEED * THREADS + thread);
            for (int call = 0; call < calls / THREADS; call++) {
                if (random.nextInt(CALLS_PER_WRITE) == 0) {
                    write(nodes.get(random.nextInt(2)), random);
                }
                read(nodes.get(random.nextInt(2)), random);
            }
            return true;
        });
        await().forever().until(() -> threads.stream().allMatch(Caller::isDone));
        results(threads);
    }

    private static int row(Table table, long id) {
        return List.of(Table.values()).indexOf(table) * (Depot.ROWS + 1) + (int) id;
    }

    /** One write in ten is rolled back. It writes a version below all others, so that any call which gets it is outdated. */
    private void write(Node node, Random random) {
        Table table = Table.values()[random.nextInt(Table.values().length)];
        long id = 1L + random.nextInt(Depot.ROWS);
        int way = random.nextInt(10);
        Rows rows = node.bean(Rows.class);
        synchronized (rowLocks.get(row(table, id))) {
            long version = way == 0 ? -1 : committed.get(row(table, id)) + 1;
            if (way < 6) {
                new TransactionTemplate(node.bean(PlatformTransactionManager.class)).executeWithoutResult(status -> {
                    rows.write(table, id, version, true, way % 2 == 0);
                    if (way == 0) {
                        node.bean(Outer.class).nested(table, id);
                        status.setRollbackOnly();
                    }
                });
            } else {
                rows.write(table, id, version, false, false);
            }
            committed.accumulateAndGet(row(table, id), version, Math::max);
        }
    }

    private void read(Node node, Random random) {
        Table table = Table.values()[random.nextInt(Table.values().length)];
        long id = 1L + random.nextInt(Depot.ROWS);
        int way = random.nextInt(6);
        Inner inner = node.bean(Inner.class);
        Outer outer = node.bean(Outer.class);
        long least = way < 4
                ? committed.get(row(table, id))
                : committed.get(row(Table.PRICE, id))
                        + committed.get(row(Table.STOCK, id))
                        + (way == 5 ? committed.get(row(Table.LABEL, id)) : 0);
        LongSupplier call = switch (way) {
            case 0 -> () -> inner.shared(table, id);
            case 1 -> () -> inner.local(table, id);
            case 2 -> () -> inner.adopted(table, id);
            case 3 -> () -> outer.nested(table, id);
            case 4 -> () -> inner.offer(id);
            default -> () -> outer.mixed(id);
        };
        long got = random.nextInt(50) > 0 ? call.getAsLong() : afterAnEarlierRead(node, table, id, call);
        if (got < least) {
            outdated.add("way " + way + " of " + table + " " + id + " got " + got + ", not " + least);
        }
    }

    /** A load in this transaction finds the row in the session of Hibernate or MyBatis, and runs no SQL for it. */
    private static long afterAnEarlierRead(Node node, Table table, long id, LongSupplier call) {
        TransactionTemplate transaction = new TransactionTemplate(node.bean(PlatformTransactionManager.class));
        transaction.setReadOnly(true);
        return transaction.execute(status -> {
            node.bean(Rows.class).read(table, id);
            return call.getAsLong();
        });
    }
}
