package com.example;

import io.stampede.Mode;
import io.stampede.StampedeEvict;
import io.stampede.StampedeSafe;
import java.time.LocalDate;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.springframework.stereotype.Service;

@Service
class Products {

    /** @param load different for every load */
    record Product(String id, UUID load, List<LocalDate> deliveries) {

        Product(String id) {
            this(id, UUID.randomUUID(), List.of(LocalDate.of(2030, 1, 2)));
        }
    }

    @StampedeSafe(name = "products", key = "#id", ttl = "1h", upstream = "database")
    public Product find(String id, Runnable delay) {
        delay.run();
        return new Product(id);
    }

    @StampedeSafe(ttl = "1h", mode = Mode.XFETCH)
    public Optional<Product> search(String id) {
        return Optional.of(new Product(id));
    }

    @StampedeEvict(name = "products", key = "#id")
    public void changed(String id) {}
}
