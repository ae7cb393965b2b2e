package io.stampede.sample.catalogue;

import java.util.Optional;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.stereotype.Service;

@Service
class CacheableCatalogue implements Catalogue {

    private final ProductTable table;

    CacheableCatalogue(ProductTable cacheableTable) {
        table = cacheableTable;
    }

    @Override
    @Cacheable("cacheable-products")
    public Optional<Product> find(String sku) {
        return table.find(sku);
    }

    @CacheEvict("cacheable-products")
    public void forget(String sku) {}

    @Override
    @CacheEvict(cacheNames = "cacheable-products", allEntries = true)
    public void forgetAll() {}
}
