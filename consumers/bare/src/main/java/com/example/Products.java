package com.example;

import io.stampede.StampedeEvict;
import io.stampede.StampedeSafe;
import java.util.concurrent.CompletableFuture;
import org.springframework.stereotype.Service;

@Service
class Products {

    private final Database database;

    Products(Database database) {
        this.database = database;
    }

    @StampedeSafe(name = "products", ttl = "1h")
    public String find(String id) {
        return database.query(id);
    }

    @StampedeSafe(ttl = "1h", key = "#root.methodName + #id")
    public CompletableFuture<String> findLater(String id) {
        return CompletableFuture.supplyAsync(() -> database.query(id));
    }

    @StampedeSafe(ttl = "1h", key = "#id")
    public String findAfter(String id, Runnable delay) {
        delay.run();
        return database.query(id);
    }

    @StampedeEvict(name = "products")
    public void changed(String id) {}
}
