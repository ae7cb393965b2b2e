package com.example;

import io.stampede.StampedeSafe;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.stereotype.Service;

@SpringBootApplication
@EnableCaching
public class Application {

    @Service
    public static class Prices {
        private final AtomicInteger loads = new AtomicInteger();

        @StampedeSafe(ttl = "1m")
        public int find(String id) {
            return loads.incrementAndGet();
        }
    }
}
