package io.stampede.sample.catalogue;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import javax.sql.DataSource;
import org.springframework.jdbc.core.simple.JdbcClient;

/** The slow query, with counts of its use. */
public class ProductTable {

    private static final String FIND = "select sku, name, price from product where sku = ?";

    private final JdbcClient jdbc;
    private final AtomicLong queries = new AtomicLong();
    private final AtomicInteger demand = new AtomicInteger();

    ProductTable(DataSource pool) {
        jdbc = JdbcClient.create(pool);
    }

    Optional<Product> find(String sku) {
        queries.incrementAndGet();
        demand.incrementAndGet();
        try {
            return jdbc.sql(FIND).param(sku).query(ProductTable::slowly).optional();
        } finally {
            demand.decrementAndGet();
        }
    }

    /** The pause stands for the work of a large database: it holds the connection for 400 ms. */
    private static Product slowly(ResultSet row, int number) throws SQLException {
        try {
            Thread.sleep(400);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new SQLException("The query was interrupted", e);
        }
        return new Product(row.getString("sku"), row.getString("name"), row.getBigDecimal("price"));
    }

    /** How many queries have been asked for since start-up. */
    public long queries() {
        return queries.get();
    }

    /** How many queries are running, or waiting for a connection. */
    public int demand() {
        return demand.get();
    }
}
