package org.example.catalogue;

import java.util.UUID;
import org.springframework.cache.annotation.CacheConfig;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.CachePut;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.Caching;

@CacheConfig(cacheNames = "products")
public class Catalogue {

    @Cacheable(key = "#sku", unless = "#result == null")
    public Product find(String sku, Runnable duringLoad) {
        Product product = new Product(sku, UUID.randomUUID().toString());
        duringLoad.run();
        return product;
    }

    @CachePut(key = "#result.sku")
    public Product save(String sku) {
        return new Product(sku, UUID.randomUUID().toString());
    }

    @Caching(evict = {@CacheEvict, @CacheEvict("product:reviews")})
    public void delete(String sku) {}

    @Cacheable("product:reviews")
    public String reviews(String sku) {
        return UUID.randomUUID().toString();
    }
}
