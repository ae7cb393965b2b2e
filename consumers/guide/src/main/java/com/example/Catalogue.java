package com.example;

import io.stampede.StampedeSafe;
import java.util.Optional;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Service;

@Service
public class Catalogue {

    public record Product(long id, String name, int price) {}

    private final JdbcClient jdbc;

    Catalogue(JdbcClient jdbc) {
        this.jdbc = jdbc;
    }

    @StampedeSafe(name = "products", ttl = "5m")
    public Optional<Product> find(long id) {
        System.out.println("Loading product " + id);
        return jdbc.sql("select * from product where id = ?").param(id).query(Product.class).optional();
    }
}
