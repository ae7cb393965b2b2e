package com.example;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.Stampede;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.jdbc.core.simple.JdbcClient;

@SpringBootTest({
    "spring.datasource.url=jdbc:h2:mem:test",
    "stampede.defaults.mode=local",
    "stampede.defaults.fleet-evictions=false",
    "stampede.defaults.replica-lag=0s"
})
class CatalogueTest {

    @Autowired Catalogue catalogue;
    @Autowired Pricing pricing;
    @Autowired JdbcClient jdbc;

    @BeforeEach
    void emptyTheCaches(@Autowired Stampede stampede) {
        stampede.clearAll();
    }

    @Test
    void servesTheCachedPriceUntilItIsEvicted() {
        catalogue.find(1);

        jdbc.sql("update product set price = 35").update();   // evicts nothing
        assertThat(catalogue.find(1).orElseThrow().price()).isEqualTo(30);

        pricing.reprice(1, 40);
        assertThat(catalogue.find(1).orElseThrow().price()).isEqualTo(40);
    }
}
