package io.stampede.objects.codec;

import static io.stampede.redis.codec.Fixtures.ANY;
import static io.stampede.redis.codec.Fixtures.CODECS;
import static io.stampede.redis.codec.Fixtures.copy;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.stampede.redis.codec.Fixtures.Box;
import jakarta.persistence.CascadeType;
import jakarta.persistence.ElementCollection;
import jakarta.persistence.Entity;
import jakarta.persistence.FetchType;
import jakarta.persistence.Id;
import jakarta.persistence.ManyToOne;
import jakarta.persistence.OneToMany;
import jakarta.persistence.Table;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.hibernate.Hibernate;
import org.hibernate.Session;
import org.hibernate.SessionFactory;
import org.hibernate.annotations.SortNatural;
import org.hibernate.boot.registry.BootstrapServiceRegistryBuilder;
import org.hibernate.bytecode.enhance.spi.DefaultEnhancementContext;
import org.hibernate.bytecode.internal.BytecodeProviderInitiator;
import org.hibernate.cfg.Configuration;
import org.hibernate.proxy.HibernateProxy;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.springframework.test.util.ReflectionTestUtils;

class EntitiesTest {

    @Entity(name = "Customer")
    public static class Customer {
        @Id
        long id = 1;

        String name = "Ann";
    }

    @Entity(name = "Purchase")
    @Table(name = "purchases")
    public static class Order {
        @Id
        long id = 1;

        @ManyToOne(fetch = FetchType.LAZY, cascade = CascadeType.ALL)
        Customer customer;

        @OneToMany(mappedBy = "order", cascade = CascadeType.ALL)
        List<Line> lines = new ArrayList<>();

        @ElementCollection
        Set<String> tags = new HashSet<>();

        @ElementCollection
        Map<String, Long> totals = new HashMap<>();

        @ElementCollection
        @SortNatural
        SortedSet<String> notes = new TreeSet<>();
    }

    @Entity(name = "Line")
    public static class Line {
        @Id
        long id = 7;

        @ManyToOne(fetch = FetchType.LAZY)
        Order order;
    }

    private static SessionFactory database;

    private final Codec codec = CODECS.of(Order.class);

    private static SessionFactory start(Class<?>... entities) {
        Configuration configuration = new Configuration(new BootstrapServiceRegistryBuilder()
                        .applyClassLoader(entities[0].getClassLoader())
                        .build())
                .setProperty("hibernate.connection.url", "jdbc:h2:mem:codec" + entities[0].getSimpleName())
                .setProperty("hibernate.hbm2ddl.auto", "create")
                .setProperty("hibernate.generate_statistics", "true");
        Stream.of(entities).forEach(configuration::addAnnotatedClass);
        return configuration.buildSessionFactory();
    }

    @BeforeAll
    static void saveAnOrder() {
        database = start(Order.class, Line.class, Customer.class);
        Order order = new Order();
        order.customer = new Customer();
        order.lines.add(new Line());
        order.lines.get(0).order = order;
        order.tags.add("gift");
        order.totals.put("net", 5L);
        order.notes.addAll(List.of("b", "a"));
        database.inTransaction(session -> session.persist(order));
    }

    @AfterAll
    static void stop() {
        database.close();
    }

    private static Order fetchAllBut(Session session, String lazy) {
        Order order = session.find(Order.class, 1L);
        Stream.of("customer", "lines", "tags", "totals", "notes")
                .filter(field -> !field.equals(lazy))
                .forEach(field -> Hibernate.initialize(ReflectionTestUtils.getField(order, field)));
        return order;
    }

    @Test
    void whatIsFetchedComesBackAsPlainObjects() throws CodecException {
        Order order = database.fromSession(session -> fetchAllBut(session, ""));
        assertThat(order.customer).isInstanceOf(HibernateProxy.class);

        Encoded encoded = codec.encode(order);
        Order hit = (Order) codec.decode(encoded.bytes());

        assertThat(encoded.shape()).isEmpty();
        assertThat(hit.customer).isExactlyInstanceOf(Customer.class).hasFieldOrPropertyWithValue("name", "Ann");
        assertThat(hit.lines).isExactlyInstanceOf(ArrayList.class).hasSize(1);
        assertThat(hit.lines.get(0).id).isEqualTo(7);
        assertThat(hit.lines.get(0).order).isSameAs(hit);
        assertThat(hit.tags).isExactlyInstanceOf(LinkedHashSet.class).containsExactly("gift");
        assertThat(hit.totals).isExactlyInstanceOf(LinkedHashMap.class).isEqualTo(Map.of("net", 5L));
        assertThat(hit.notes.getClass()).isEqualTo(TreeSet.class);
        assertThat(hit.notes).containsExactly("a", "b");
    }

    @Test
    void aFetchedCollectionOrProxyCanBeTheWholeValue() throws CodecException {
        Order order = database.fromSession(session -> fetchAllBut(session, ""));

        List<Line> lines = copy(order.lines);

        assertThat(lines.get(0).order.lines).isSameAs(lines);
        assertThat(copy(order.customer)).isExactlyInstanceOf(Customer.class);
    }

    @ParameterizedTest
    @org.junit.jupiter.params.provider.ValueSource(strings = {"customer", "lines", "tags", "totals", "notes"})
    void whatIsNotFetchedIsNamedAndStaysUnfetched(String field) {
        database.inSession(session -> {
            Order order = fetchAllBut(session, field);
            long statements = database.getStatistics().getPrepareStatementCount();

            assertThatThrownBy(() -> codec.encode(order))
                    .isInstanceOf(CodecException.class)
                    .hasMessageContainingAll("Order." + field, "not fetched");
            assertThat(GraphWriter.sharedAmong(List.of(new Box<>(ReflectionTestUtils.getField(order, field)))))
                    .isEmpty();

            assertThat(database.getStatistics().getPrepareStatementCount()).isEqualTo(statements);
        });
    }

    @Test
    void aWrapperDoesNotHideAnUnfetchedCollection() {
        database.inSession(session -> {
            List<Line> lines = fetchAllBut(session, "lines").lines;

            for (Object wrapper :
                    List.of(Collections.unmodifiableList(lines), Collections.checkedList(lines, Line.class))) {
                assertThatThrownBy(() -> ANY.encode(wrapper)).hasMessageContainingAll("Order.lines", "not fetched");
            }

            assertThat(Hibernate.isInitialized(lines)).isFalse();
        });
    }

    @Test
    void anEnhancedEntityIsStoredOnlyOnceItsLazyAttributesAreFetched(@TempDir Path directory) throws Exception {
        try (Deployment shop = new Deployment(directory, """
                import jakarta.persistence.*;
                @Entity public class Article {
                    @Id long id = 1;
                    String title;
                    @Basic(fetch = FetchType.LAZY) String body;
                    public String getBody() { return body; }
                }""")) {
            Codec articles = shop.codecs().of(enhance(shop, "Article"));
            Object saved = shop.make("Article");
            ReflectionTestUtils.setField(saved, "body", "long text");
            try (SessionFactory enhanced = start(saved.getClass());
                    Session session = enhanced.openSession()) {
                enhanced.inTransaction(writing -> writing.persist(saved));

                Object reference = session.getReference(saved.getClass(), 1L);
                assertThatThrownBy(() -> articles.encode(reference)).hasMessageContaining("reference to shop.Article");
                session.clear();
                Object article = session.find(saved.getClass(), 1L);
                assertThatThrownBy(() -> articles.encode(article))
                        .hasMessageContainingAll("Article.body", "not fetched");
                assertThat(Hibernate.isPropertyInitialized(article, "body")).isFalse();

                ReflectionTestUtils.invokeMethod(article, "getBody");

                assertThat(articles.decode(articles.encode(article).bytes()))
                        .hasFieldOrPropertyWithValue("body", "long text");
            }
        }
    }

    private static Class<?> enhance(Deployment shop, String name) throws Exception {
        DefaultEnhancementContext context = new DefaultEnhancementContext() {
            @Override
            public ClassLoader getLoadingClassLoader() {
                return shop.loader();
            }
        };
        Path file = shop.classFile(name);
        Files.write(
                file,
                BytecodeProviderInitiator.buildDefaultBytecodeProvider()
                        .getEnhancer(context)
                        .enhance("shop." + name, Files.readAllBytes(file)));
        return shop.type(name);
    }
}
