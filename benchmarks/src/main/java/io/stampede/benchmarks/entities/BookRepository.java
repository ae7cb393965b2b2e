package io.stampede.benchmarks.entities;

import com.zaxxer.hikari.HikariDataSource;
import io.stampede.benchmarks.app.Source;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import java.util.List;
import java.util.UUID;
import javax.sql.DataSource;
import org.springframework.context.annotation.Bean;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.orm.jpa.LocalContainerEntityManagerFactoryBean;
import org.springframework.orm.jpa.SharedEntityManagerCreator;
import org.springframework.orm.jpa.vendor.HibernateJpaVendorAdapter;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Transactional;

/** Reads books in read-only transactions, as a Spring Data repository does. The keys go round the rows. */
class BookRepository {

    static final int SHELF_SIZE = 50;
    private static final int SHELVES = 20;
    private static final int BOOKS = SHELVES * SHELF_SIZE;

    /** Hibernate on an H2 database in memory, which each application has to itself. */
    @EnableTransactionManagement
    static class Database {

        @Bean
        HikariDataSource dataSource() {
            HikariDataSource pool = new HikariDataSource();
            pool.setJdbcUrl("jdbc:h2:mem:" + UUID.randomUUID());
            return pool;
        }

        @Bean
        LocalContainerEntityManagerFactoryBean entityManagerFactory(DataSource dataSource) {
            HibernateJpaVendorAdapter hibernate = new HibernateJpaVendorAdapter();
            hibernate.setGenerateDdl(true);
            LocalContainerEntityManagerFactoryBean factory = new LocalContainerEntityManagerFactoryBean();
            factory.setDataSource(dataSource);
            factory.setJpaVendorAdapter(hibernate);
            factory.setPackagesToScan(Book.class.getPackageName());
            return factory;
        }

        @Bean
        JpaTransactionManager transactionManager(EntityManagerFactory factory) {
            return new JpaTransactionManager(factory);
        }
    }

    private final EntityManager entities;
    private final Source source;

    /** @param source is told of each query */
    BookRepository(EntityManagerFactory factory, Source source) {
        entities = SharedEntityManagerCreator.createSharedEntityManager(factory);
        this.source = source;
    }

    @Transactional
    public void fill() {
        for (long id = 0; id < BOOKS; id++) {
            Author author = new Author(id);
            entities.persist(author);
            entities.persist(new Book(id, id / SHELF_SIZE, author));
        }
    }

    /** Leaves the book's author unfetched. */
    @Transactional(readOnly = true)
    public Book book(long key) {
        source.load(key);
        return entities.find(Book.class, key % BOOKS);
    }

    @Transactional(readOnly = true)
    public List<Book> shelf(long key) {
        source.load(key);
        return entities.createQuery("select b from Book b join fetch b.author where b.shelf = :shelf", Book.class)
                .setParameter("shelf", key % SHELVES)
                .getResultList();
    }
}
