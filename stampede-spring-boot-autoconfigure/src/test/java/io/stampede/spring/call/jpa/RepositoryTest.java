package io.stampede.spring.call.jpa;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.Mode;
import io.stampede.StampedeEvict;
import io.stampede.StampedeSafe;
import io.stampede.fixture.App;
import io.stampede.fixture.Database;
import io.stampede.fixture.EveryMode;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Node;
import io.stampede.testing.Slow;
import jakarta.persistence.ElementCollection;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.Id;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.aspectj.lang.annotation.Aspect;
import org.aspectj.lang.annotation.Before;
import org.hibernate.SessionFactory;
import org.hibernate.stat.Statistics;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.hibernate.autoconfigure.HibernateJpaAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.boot.persistence.autoconfigure.EntityScan;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.boot.transaction.autoconfigure.TransactionAutoConfiguration;
import org.springframework.data.jpa.repository.EntityGraph;
import org.springframework.data.jpa.repository.JpaRepository;
import org.springframework.data.jpa.repository.config.EnableJpaRepositories;
import org.springframework.data.repository.CrudRepository;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionTemplate;

@ExtendWith(OutputCaptureExtension.class)
@Slow
class RepositoryTest extends FleetTest {

    private App jpa(Mode mode, boolean classProxies) {
        return app(mode, Jpa.class)
                .autoConfigured(
                        DataSourceAutoConfiguration.class,
                        HibernateJpaAutoConfiguration.class,
                        TransactionAutoConfiguration.class)
                .properties(
                        "spring.aop.proxy-target-class=" + classProxies,
                        "spring.datasource.url=jdbc:h2:mem:" + prefix,
                        "spring.jpa.hibernate.ddl-auto=update",
                        "spring.jpa.properties.hibernate.generate_statistics=true");
    }

    private static Statistics statistics(Node node) {
        return node.bean(EntityManagerFactory.class)
                .unwrap(SessionFactory.class)
                .getStatistics();
    }

    @ParameterizedTest
    @CsvSource({"LOCAL, true", "LOCAL, false", "XFETCH, false", "LEASE, true"})
    void aRepositoryCachesAndEvictsThroughItsOwnAndItsInheritedInterface(Mode mode, boolean classProxies) {
        List<Node> nodes = pair(jpa(mode, classProxies));
        Books here = nodes.get(0).bean(Books.class);
        CrudRepository<Book, Long> there = nodes.get(1).bean(Books.class);
        here.save(new Book(1L, "first", "a", "b"));
        here.findById(1L);
        statistics(nodes.get(1)).clear();

        assertThat(there.findById(1L).orElseThrow().authors).containsExactlyInAnyOrder("a", "b");
        assertThat(statistics(nodes.get(1)).getPrepareStatementCount()).isZero();

        there.save(new Book(1L, "second"));
        assertThat(here.findById(1L).orElseThrow().title).isEqualTo("second");
    }

    @EveryMode
    void anEntityOfATransactionThatRollsBackReachesNobody(Mode mode) {
        Node node = jpa(mode, true).start();
        Books books = node.bean(Books.class);

        node.bean(TransactionTemplate.class).executeWithoutResult(status -> {
            books.saveAndFlush(new Book(1L, "never"));
            assertThat(books.findById(1L)).isPresent();
            status.setRollbackOnly();
        });

        assertThat(books.findById(1L)).isEmpty();
    }

    @Test
    void anEntityWithAnUnfetchedCollectionStaysInTheProcessAndNothingIsLoadedLazily(CapturedOutput log) {
        Node node = jpa(Mode.LEASE, true).start();
        Books books = node.bean(Books.class);
        books.save(new Book(1L, "lazy", "a"));
        statistics(node).clear();

        node.bean(TransactionTemplate.class).execute(status -> books.findByTitle("lazy"));
        books.findByTitle("lazy");

        assertThat(statistics(node).getQueryExecutionCount()).isOne();
        assertThat(statistics(node).getCollectionLoadCount()).isZero();
        assertThat(log.getOut()).containsOnlyOnce("cannot be stored at Book.authors");
    }

    @Test
    void aMethodInsideItsOwnTransactionHitsForEntitiesUnlessItJoinsTheCallers() {
        Node node = jpa(Mode.LOCAL, true).with(Shelf.class, Unordered.class).start();
        Shelf shelf = node.bean(Shelf.class);
        node.bean(Books.class).save(new Book(1L, "first"));

        assertThat(List.of(shelf.find(1).title, shelf.find(1).title)).containsOnly("first");
        assertThat(database.loads()).isOne();

        node.bean(TransactionTemplate.class).executeWithoutResult(status -> shelf.find(1).title = "second");
        assertThat(node.bean(Books.class).findAll())
                .extracting(book -> book.title)
                .containsExactly("second");
    }

    @Aspect
    static class Unordered {
        @Before("within(io.stampede.spring.call.jpa.RepositoryTest.Shelf)")
        void check() {}
    }

    static class Shelf {
        @Autowired
        Books books;

        @Autowired
        Database database;

        @Transactional
        @StampedeSafe(ttl = "1m")
        public Book find(long id) {
            database.read(id);
            return books.findAllById(List.of(id)).get(0);
        }
    }

    @EntityScan(basePackageClasses = Book.class)
    @EnableJpaRepositories(basePackageClasses = Books.class, considerNestedRepositories = true)
    static class Jpa {}

    @Entity(name = "Book")
    public static class Book {
        @Id
        Long id;

        String title;

        @ElementCollection
        List<String> authors;

        protected Book() {}

        Book(Long id, String title, String... authors) {
            this.id = id;
            this.title = title;
            this.authors = new ArrayList<>(List.of(authors));
        }

        public Long getId() {
            return id;
        }
    }

    public interface Books extends JpaRepository<Book, Long> {

        @Override
        @EntityGraph(attributePaths = "authors")
        @StampedeSafe(name = "books", ttl = "1m")
        Optional<Book> findById(Long id);

        @StampedeSafe(ttl = "1m")
        List<Book> findByTitle(String title);

        @Override
        @StampedeEvict(name = "books", key = "#book.id")
        <S extends Book> S save(S book);
    }
}
