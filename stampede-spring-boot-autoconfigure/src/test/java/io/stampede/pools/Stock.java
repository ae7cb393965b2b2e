package io.stampede.pools;

import io.stampede.StampedeSafe;
import io.stampede.fixture.Database;
import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import org.springframework.boot.persistence.autoconfigure.EntityScan;
import org.springframework.data.jpa.repository.Query;
import org.springframework.data.jpa.repository.config.EnableJpaRepositories;
import org.springframework.data.repository.Repository;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.annotation.Transactional;

/** A service whose loads reach H2 in three ways. Each query calls {@link #read}, so it is counted in the database. */
@EntityScan(basePackageClasses = Stock.class)
@EnableJpaRepositories(basePackageClasses = Stock.class, considerNestedRepositories = true)
public class Stock {

    @Entity(name = "Shelf")
    public static class Shelf {
        @Id
        long id;
    }

    public interface Shelves extends Repository<Shelf, Long> {
        @Query(value = "select read_row(?1)", nativeQuery = true)
        String row(long id);
    }

    private static volatile Database database;

    private final JdbcTemplate jdbc;
    private final Shelves shelves;

    public Stock(Database shared, JdbcTemplate jdbc, Shelves shelves) {
        use(shared);
        this.jdbc = jdbc;
        this.shelves = shelves;
        jdbc.execute("create alias if not exists read_row for 'io.stampede.pools.Stock.read'");
    }

    private static void use(Database shared) {
        database = shared;
    }

    public static String read(long id) {
        return database.read(id);
    }

    @StampedeSafe(ttl = "10m")
    public String byJdbc(long id) {
        return jdbc.queryForObject("select read_row(?)", String.class, id);
    }

    @StampedeSafe(ttl = "10m")
    public String byRepository(long id) {
        return shelves.row(id);
    }

    @StampedeSafe(ttl = "10m")
    @Transactional(readOnly = true)
    public String inTransaction(long id) {
        return shelves.row(id);
    }
}
