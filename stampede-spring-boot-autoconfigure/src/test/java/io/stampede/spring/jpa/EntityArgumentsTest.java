package io.stampede.spring.jpa;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.stampede.Mode;
import io.stampede.StampedeEvict;
import io.stampede.StampedeSafe;
import io.stampede.core.store.Count;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Node;
import io.stampede.spring.jpa.Book.Author;
import io.stampede.testing.Slow;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.Id;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import org.hibernate.SessionFactory;
import org.hibernate.stat.Statistics;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.orm.jpa.LocalContainerEntityManagerFactoryBean;
import org.springframework.orm.jpa.vendor.HibernateJpaVendorAdapter;

@Slow
class EntityArgumentsTest extends FleetTest {

    /** It is equal by a natural key, which a reference to it does not know. */
    @Entity(name = "Reader")
    public static class Reader {
        @Id
        Long id;

        String email;

        protected Reader() {}

        Reader(Long id, String email) {
            this.id = id;
            this.email = email;
        }

        public String getEmail() {
            return email;
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof Reader reader && Objects.equals(getEmail(), reader.getEmail());
        }

        @Override
        public int hashCode() {
            return Objects.hashCode(email);
        }
    }

    static class Prices {
        private int loads;

        @StampedeSafe(name = "prices", ttl = "1h")
        int of(Object entity) {
            return ++loads;
        }

        @StampedeEvict(name = "prices")
        void changed(Object entity) {}

        @StampedeSafe(name = "chapters", ttl = "1h", keepWarm = "2h")
        int chapters(Book book) {
            return book.headings().size();
        }

        @StampedeSafe(name = "control", ttl = "1h", keepWarm = "2h")
        int control() {
            return 0;
        }
    }

    private Node node;
    private Prices prices;
    private EntityManagerFactory factory;
    private final Book book = new Book();
    private final Book other = new Book();

    @BeforeEach
    void start() {
        LocalContainerEntityManagerFactoryBean bean = new LocalContainerEntityManagerFactoryBean();
        bean.setDataSource(new DriverManagerDataSource("jdbc:h2:mem:" + prefix + ";DB_CLOSE_DELAY=-1"));
        bean.setJpaVendorAdapter(new HibernateJpaVendorAdapter());
        bean.setPackagesToScan(Book.class.getPackageName());
        bean.setJpaPropertyMap(Map.of("hibernate.hbm2ddl.auto", "create", "hibernate.generate_statistics", "true"));
        node = app(Mode.LOCAL, Prices.class)
                .properties("stampede.caches.books.programmatic=true", "stampede.caches.books.ttl=1h")
                .prepared(context -> context.registerBean(LocalContainerEntityManagerFactoryBean.class, () -> bean))
                .start();
        prices = node.bean(Prices.class);
        factory = node.bean(EntityManagerFactory.class);
        book.author = new Author("Ann", null);
        book.add("one");
        try (EntityManager manager = factory.createEntityManager()) {
            manager.getTransaction().begin();
            List.of(book, other, new Reader(1L, "a@example.com"), new Reader(2L, "b@example.com"))
                    .forEach(manager::persist);
            manager.getTransaction().commit();
        }
    }

    /** Finds an argument in a new session, and checks that using it there runs no statement. */
    private int using(Function<EntityManager, Object> find, Function<Object, Integer> use) {
        Statistics statistics = factory.unwrap(SessionFactory.class).getStatistics();
        try (EntityManager manager = factory.createEntityManager()) {
            Object argument = find.apply(manager);
            long statements = statistics.getPrepareStatementCount();
            int result = use.apply(argument);
            assertThat(statistics.getPrepareStatementCount()).isEqualTo(statements);
            return result;
        }
    }

    private int price(Function<EntityManager, Object> find) {
        return using(find, prices::of);
    }

    private void assertEachEvictsAll(
            List<Function<EntityManager, Object>> forms, Function<EntityManager, Object> untouched) {
        for (Function<EntityManager, Object> evictor : forms) {
            List<Integer> before = forms.stream().map(this::price).toList();
            int neighbour = price(untouched);
            assertThat(forms.stream().map(this::price)).containsExactlyElementsOf(before);

            using(evictor, entity -> {
                prices.changed(entity);
                return 0;
            });

            assertThat(forms.stream().map(this::price)).doesNotContainAnyElementsOf(before);
            assertThat(price(untouched)).isEqualTo(neighbour);
        }
        assertThat(node.count("prices", Count.BYPASSED_BY_KEY)).isZero();
    }

    @Test
    void anEntityIsAKeyInEveryStateOfFetching() {
        Function<EntityManager, Object> found = manager -> manager.find(Book.class, book.id);
        Function<EntityManager, Object> renamed = manager -> {
            Book changed = manager.find(Book.class, book.id);
            changed.setTitle("another");
            return changed;
        };
        Function<EntityManager, Object> withCycle = manager -> {
            Book whole = manager.find(Book.class, book.id);
            assertThat(whole.headings()).containsExactly("one");
            assertThat(whole.author.getName()).isEqualTo("Ann");
            return whole;
        };
        Function<EntityManager, Object> fetchedProxy = manager -> {
            Book proxy = manager.getReference(Book.class, book.id);
            assertThat(proxy.getTitle()).isNull();
            return proxy;
        };
        node.cache("books").get(1, () -> {
            try (EntityManager manager = factory.createEntityManager()) {
                return found.apply(manager);
            }
        });

        assertThat(price(fetchedProxy)).isEqualTo(price(found)).isNotEqualTo(price(renamed));
        assertEachEvictsAll(
                List.of(
                        found,
                        renamed,
                        withCycle,
                        manager -> manager.getReference(Book.class, book.id),
                        manager -> node.cache("books").get(1, () -> null)),
                manager -> manager.getReference(Book.class, other.id));
    }

    @Test
    void aCallWithAnEntityIsNotKeptWarmSinceItsRelationsNeedTheCallersSession() {
        try (EntityManager manager = factory.createEntityManager()) {
            assertThat(prices.chapters(manager.find(Book.class, book.id))).isOne();
        }
        prices.control();

        List.of("chapters", "control").forEach(name -> node.cache(name).clear());

        await().during(Duration.ofMillis(300)).until(() -> node.count("control", Count.LOAD) == 2);
        assertThat(node.count("chapters", Count.FAILURE)).isZero();
        assertThat(node.count("chapters", Count.LOAD)).isOne();
    }

    @Test
    void anEntityWithANaturalKeyAndItsReferenceEvictEachOther() {
        Function<EntityManager, Object> found = manager -> manager.find(Reader.class, 1L);
        Function<EntityManager, Object> unsaved = manager -> new Reader(null, "a@example.com");

        assertEachEvictsAll(List.of(found, unsaved), manager -> manager.find(Reader.class, 2L));
        assertEachEvictsAll(
                List.of(found, unsaved, manager -> manager.getReference(Reader.class, 1L)), manager -> "no entity");
    }
}
