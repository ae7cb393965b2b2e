package com.example;

import io.stampede.Stampede;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

@Service
public class Renamer {

    private final Products products;
    private final Stampede stampede;

    Renamer(Products products, Stampede stampede) {
        this.products = products;
        this.stampede = stampede;
    }

    @Transactional
    public void rename(long id, String name) {
        products.save(new Product(id, name));
        stampede.cache("product-names").evict(id);
    }
}
