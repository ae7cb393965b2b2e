package io.stampede.sample.catalogue;

import io.stampede.StampedeEvict;
import java.math.BigDecimal;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Service;

/** The writes to the catalogue. */
@Service
public class Prices {

    private final JdbcClient jdbc;
    private final CacheableCatalogue cacheable;

    Prices(JdbcClient jdbc, CacheableCatalogue cacheable) {
        this.jdbc = jdbc;
        this.cacheable = cacheable;
    }

    /** Returns whether there is such a product. */
    @StampedeEvict(name = "products", key = "#sku")
    public boolean reprice(String sku, BigDecimal price) {
        int changed = jdbc.sql("update product set price = ? where sku = ?")
                .params(price, sku)
                .update();
        cacheable.forget(sku);
        return changed > 0;
    }

    /** This write lacks its evictions on purpose, so that the demo has a fault for Stampede to find. */
    public void addSurcharge(String sku) {
        jdbc.sql("update product set price = price + 1 where sku = ?")
                .param(sku)
                .update();
    }
}
