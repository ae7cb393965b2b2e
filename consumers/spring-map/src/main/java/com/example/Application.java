package com.example;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.stereotype.Service;

@SpringBootApplication
@EnableCaching
public class Application {

    @Service
    public static class Prices {
        private final AtomicInteger loads = new AtomicInteger();

        @Cacheable("prices")
        public CompletableFuture<Integer> find(String id) {
            return CompletableFuture.completedFuture(loads.incrementAndGet());
        }
    }
}
