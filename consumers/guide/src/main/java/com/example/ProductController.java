package com.example;

import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

@RestController
record ProductController(Catalogue catalogue, Pricing pricing) {

    @GetMapping("/products/{id}")
    ResponseEntity<Catalogue.Product> find(@PathVariable long id) {
        return ResponseEntity.of(catalogue.find(id));
    }

    @PutMapping("/products/{id}")
    void reprice(@PathVariable long id, @RequestParam int price) {
        pricing.reprice(id, price);
    }
}
