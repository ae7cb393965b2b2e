package io.stampede.monitor.endpoint;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.stampede.Mode;
import io.stampede.StampedeEvict;
import io.stampede.StampedeSafe;
import io.stampede.core.store.Backend;
import io.stampede.core.store.Count;
import io.stampede.fixture.Database;
import io.stampede.fixture.Node;
import io.stampede.monitor.advice.Recommendation;
import io.stampede.monitor.advice.Recommendation.Code;
import io.stampede.monitor.changes.RefreshChecker;
import io.stampede.spring.jpa.Book;
import io.stampede.testing.RedisServer;
import io.stampede.testing.Slow;
import io.stampede.testing.Slowest;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.hibernate.Hibernate;
import org.hibernate.SessionFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.boot.actuate.endpoint.SecurityContext;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.orm.jpa.LocalContainerEntityManagerFactoryBean;
import org.springframework.orm.jpa.vendor.HibernateJpaVendorAdapter;

/** Forgotten evictions in real time: on two nodes with Redis, and with entities. */
@Slow
@Slowest
class ForgottenEvictionTest extends OperatorTest {

    static class Row {
        String text;
    }

    static class Rows {
        private final Database database;

        Rows(Database database) {
            this.database = database;
        }

        @StampedeSafe(name = "rows", ttl = "300ms", tags = "'row' + #id")
        public Row find(long id) {
            Row row = new Row();
            row.text = database.read(id);
            return row;
        }

        @StampedeEvict(name = "rows")
        public void evict(long id) {}
    }

    static class Shelf {
        private final EntityManagerFactory factory;
        private final AtomicBoolean fetches = new AtomicBoolean();

        Shelf(EntityManagerFactory factory) {
            this.factory = factory;
        }

        /** Every other load has fetched the chapters, as when a caller's session held them already. */
        @StampedeSafe(name = "rows", ttl = "300ms")
        public Book find(long id) {
            try (EntityManager manager = factory.createEntityManager()) {
                Book book = manager.find(Book.class, id);
                if (fetches.getAndSet(!fetches.get())) {
                    Hibernate.initialize(book.chapters);
                }
                return book;
            }
        }

        @StampedeEvict(name = "rows")
        public void evict(long id) {}
    }

    private static void readUntil(Runnable read, Callable<Boolean> done) {
        await().atMost(Duration.ofSeconds(30)).pollInSameThread().until(() -> {
            read.run();
            return done.call();
        });
    }

    private static Recommendation readUntilAdvised(Node node, Runnable read) {
        readUntil(read, () -> node.count("rows", Count.REFRESH_CHANGED) > 0);
        readUntil(read, () -> suspects(node, "rows") == 0);
        return report(node, "rows").advice().stream()
                .filter(advice -> advice.code() == Code.CHANGED_WITHOUT_EVICTION)
                .findFirst()
                .orElseThrow();
    }

    @ParameterizedTest
    @CsvSource({"LOCAL,true", "XFETCH,true", "LEASE,true", "LEASE,false"})
    void onlyTheWriteThatNoNodeEvictsForIsReported(Mode mode, boolean nearCache) {
        List<Node> nodes = watched(app(Mode.LEASE, Rows.class))
                .properties("stampede.caches.rows.mode=" + mode, "stampede.defaults.near-cache=" + nearCache)
                .start(2);
        Node reader = nodes.get(0);
        Rows rows = reader.bean(Rows.class);
        Runnable read = () -> List.of(1, 2, 3).forEach(id -> rows.find(id).text = "changed by a caller");
        readUntil(read, () -> reader.count("rows", Count.REFRESH_UNCHANGED) >= 3);

        List.of(1L, 2L, 3L).forEach(database::write);
        readUntil(
                read,
                () -> rows.find(1).text.endsWith("v2") && rows.find(2).text.endsWith("v2"));
        reader.bean(RefreshChecker.class).run();
        assertThat(suspects(reader, "rows")).isPositive();
        nodes.get(1).bean(Rows.class).evict(1);
        nodes.get(1).stampede().evictTag("row2");

        Recommendation advice = readUntilAdvised(reader, read);
        assertThat(advice.exampleKeys()).containsExactly("3");
        assertThat(advice.fields()).containsExactly("text");
    }

    @ParameterizedTest
    @EnumSource(names = {"LOCAL", "LEASE"})
    void anEvictionThatAnOutageHidesIsNotForgotten(Mode mode) {
        RedisServer redis = closing(RedisServer.start());
        List<Node> nodes = watched(app(Rows.class))
                .onRedis(redis.properties())
                .properties("stampede.redis.timeout=1s", "stampede.caches.rows.mode=" + mode)
                .start(2);
        Node reader = nodes.get(0);
        Rows rows = reader.bean(Rows.class);
        readUntil(() -> rows.find(1), () -> reader.count("rows", Count.REFRESH_UNCHANGED) > 0);
        redis.kill();
        readUntil(() -> rows.find(1), () -> reader.redis().state() == Backend.ConnectionState.DOWN);
        int loads = database.loads();
        readUntil(() -> rows.find(1), () -> database.loads() > loads + 1);

        database.write(1L);
        nodes.get(1).bean(Rows.class).evict(1);
        readUntil(() -> {}, () -> rows.find(1).text.endsWith("v2"));
        await().until(() -> reader.engine("rows").flights() == 0);
        reader.bean(RefreshChecker.class).run();

        assertThat(suspects(reader, "rows")).isZero();
        assertThat(reader.count("rows", Count.REFRESH_CHANGED)).isZero();
    }

    @Test
    void aHiddenExampleKeyHasOneFingerprintOnItsNodeAndInTheFleet() {
        List<Node> nodes = watched(app(Mode.LEASE, Rows.class))
                .properties("management.endpoint.stampede.show-keys=never")
                .start(2);
        Node reader = nodes.get(0);
        nodes.get(1).bean(Rows.class).find(1);
        List<String> known = keys(report(nodes.get(1), "rows"));
        Runnable readHere = () -> reader.bean(Rows.class).find(1);
        readUntil(readHere, () -> reader.count("rows", Count.REFRESH_UNCHANGED) > 0);

        database.write(1L);
        readUntil(readHere, () -> reader.count("rows", Count.REFRESH_CHANGED) > 0);

        assertThat(overview(reader).caches().get(0).advice())
                .filteredOn(advice -> advice.code() == Code.CHANGED_WITHOUT_EVICTION)
                .extracting(Recommendation::exampleKeys)
                .containsExactly(known);

        StampedeEndpoint showingKeys =
                watched(app(Mode.LEASE, Rows.class)).start().bean(StampedeEndpoint.class);
        await().atMost(Duration.ofSeconds(30))
                .untilAsserted(() -> assertThat(showingKeys
                                .overview(SecurityContext.NONE, "fleet")
                                .getBody())
                        .asString()
                        .contains("CHANGED_WITHOUT_EVICTION", "exampleKeys=" + known, "fields=[text]"));
    }

    @Test
    void anEntityIsComparedWithoutFetchingItsLazyRelations() {
        LocalContainerEntityManagerFactoryBean bean = new LocalContainerEntityManagerFactoryBean();
        bean.setDataSource(new DriverManagerDataSource("jdbc:h2:mem:" + prefix + ";DB_CLOSE_DELAY=-1"));
        bean.setJpaVendorAdapter(new HibernateJpaVendorAdapter());
        bean.setPackagesToScan(Book.class.getPackageName());
        bean.setJpaPropertyMap(Map.of(
                "hibernate.hbm2ddl.auto", "create",
                "hibernate.generate_statistics", "true",
                "hibernate.enable_lazy_load_no_trans", "true"));
        Node node = watched(app(Shelf.class))
                .prepared(context -> context.registerBean(LocalContainerEntityManagerFactoryBean.class, () -> bean))
                .start();
        SessionFactory factory = node.bean(EntityManagerFactory.class).unwrap(SessionFactory.class);
        Consumer<String> sql = text -> factory.inTransaction(
                session -> session.createNativeMutationQuery(text).executeUpdate());
        sql.accept("insert into Author (id, name) values (1, 'Ann'), (2, 'Bob')");
        sql.accept("insert into Book (id, version, title, pages, author_id) values (1, 0, 'Old', 9, 1)");
        sql.accept("insert into Chapter (heading, book_id) values ('one', 1), ('two', 1)");
        Runnable read = () -> node.bean(Shelf.class).find(1);
        readUntil(read, () -> node.count("rows", Count.REFRESH_UNCHANGED) >= 3);
        assertThat(suspects(node, "rows")).isZero();

        sql.accept("update Book set title = 'New', author_id = 2");

        assertThat(readUntilAdvised(node, read).fields()).containsExactly("author", "title");
        assertThat(node.count("rows", Count.REFRESH_INCONCLUSIVE)).isZero();
        assertThat(factory.getStatistics().getEntityFetchCount()).isZero();
        assertThat(factory.getStatistics()
                        .getCollectionStatistics(Book.class.getName() + ".tags")
                        .getLoadCount())
                .isZero();
    }
}
