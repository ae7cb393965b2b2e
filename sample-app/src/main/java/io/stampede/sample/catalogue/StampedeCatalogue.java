package io.stampede.sample.catalogue;

import io.stampede.StampedeEvict;
import io.stampede.StampedeSafe;
import java.util.Optional;
import org.springframework.stereotype.Service;

@Service
class StampedeCatalogue implements Catalogue {

    private final ProductTable table;

    StampedeCatalogue(ProductTable stampedeTable) {
        table = stampedeTable;
    }

    @Override
    @StampedeSafe(name = "products", ttl = "${catalogue.ttl}")
    public Optional<Product> find(String sku) {
        return table.find(sku);
    }

    @Override
    @StampedeEvict(name = "products", allEntries = true)
    public void forgetAll() {}
}
