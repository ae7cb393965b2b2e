package io.stampede.sample.catalogue;

import java.math.BigDecimal;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

@RestController
class ProductController {

    private static final BigDecimal HIGHEST_PRICE = new BigDecimal(1_000_000);

    private final Catalogue stampede;
    private final Catalogue cacheable;
    private final Prices prices;

    ProductController(Catalogue stampedeCatalogue, Catalogue cacheableCatalogue, Prices prices) {
        this.stampede = stampedeCatalogue;
        this.cacheable = cacheableCatalogue;
        this.prices = prices;
    }

    @GetMapping("/stampede/products/{sku}")
    ResponseEntity<Product> throughStampede(@PathVariable String sku) {
        return ResponseEntity.of(stampede.find(sku));
    }

    @GetMapping("/cacheable/products/{sku}")
    ResponseEntity<Product> throughCacheable(@PathVariable String sku) {
        return ResponseEntity.of(cacheable.find(sku));
    }

    @PutMapping("/products/{sku}")
    ResponseEntity<Void> reprice(@PathVariable String sku, @RequestParam BigDecimal price) {
        if (price.signum() < 0 || price.compareTo(HIGHEST_PRICE) > 0) {
            throw new ResponseStatusException(HttpStatus.BAD_REQUEST, "A price is from 0 to " + HIGHEST_PRICE + ".");
        }
        return prices.reprice(sku, price)
                ? ResponseEntity.noContent().build()
                : ResponseEntity.notFound().build();
    }
}
