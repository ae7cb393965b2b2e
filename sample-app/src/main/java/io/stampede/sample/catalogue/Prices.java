package io.stampede.sample.catalogue;

import io.stampede.StampedeEvict;
import java.math.BigDecimal;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Service;

@Service
class Prices {

    private final JdbcClient jdbc;

    Prices(JdbcClient jdbc) {
        this.jdbc = jdbc;
    }

    /** Returns whether there is such a product. */
    @StampedeEvict(name = "products", key = "#sku")
    @CacheEvict(cacheNames = "cacheable-products", key = "#sku")
    public boolean reprice(String sku, BigDecimal price) {
        return jdbc.sql("update product set price = ? where sku = ?")
                        .params(price, sku)
                        .update()
                > 0;
    }
}
