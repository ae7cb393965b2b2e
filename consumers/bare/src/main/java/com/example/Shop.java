package com.example;

import io.stampede.Stampede;
import io.stampede.StampedeEvict;
import org.springframework.stereotype.Service;

/** Refers to the cache of another bean, which a test may replace. */
@Service
class Shop {

    private final Products products;
    private final Stampede stampede;

    Shop(Products products, Stampede stampede) {
        this.products = products;
        this.stampede = stampede;
    }

    public String show(String id) {
        return products.find(id);
    }

    @StampedeEvict(name = "products")
    public void sell(String id) {}

    public void withdraw(String id) {
        stampede.cache("products").evict(id);
    }
}
