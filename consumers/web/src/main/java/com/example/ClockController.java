package com.example;

import io.stampede.Stampede;
import io.stampede.StampedeSafe;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

@RestController
class ClockController {

    private final AtomicInteger ticks = new AtomicInteger();
    private final Stampede stampede;

    ClockController(Stampede stampede) {
        this.stampede = stampede;
    }

    @GetMapping("/tick")
    @StampedeSafe(name = "ticks", ttl = "1h")
    public int tick() {
        return ticks.incrementAndGet();
    }

    @DeleteMapping("/tick")
    public void forget() {
        stampede.cache("ticks").clear();
    }
}
