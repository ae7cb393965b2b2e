package com.example;

import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.stereotype.Component;

@Component
class Database {

    private final AtomicInteger queries = new AtomicInteger();

    /** Every answer is different, so a repeated one came from a cache. */
    String query(String id) {
        return id + " #" + queries.incrementAndGet();
    }
}
