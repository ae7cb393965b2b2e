package com.example;

import io.stampede.StampedeEvict;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

@Service
public class Pricing {

    private final JdbcClient jdbc;

    Pricing(JdbcClient jdbc) {
        this.jdbc = jdbc;
    }

    @Transactional
    @StampedeEvict(name = "products", key = "#id")
    public void reprice(long id, int price) {
        jdbc.sql("update product set price = ? where id = ?").params(price, id).update();
    }
}
