package io.stampede.sample.demo;

import io.stampede.sample.catalogue.Catalogue;
import io.stampede.sample.catalogue.Prices;
import io.stampede.sample.catalogue.ProductTable;
import jakarta.annotation.PreDestroy;
import java.time.Duration;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

/** Starts one run at a time, and reports on the latest. */
@RestController
class DemoController {

    private final Function<Scenario, Run> runs;
    private final Prices prices;
    private @Nullable Run latest;

    DemoController(
            Catalogue cacheableCatalogue,
            ProductTable cacheableTable,
            Catalogue stampedeCatalogue,
            ProductTable stampedeTable,
            Prices prices,
            @Value("${demo.duration}") Duration duration) {
        this.prices = prices;
        runs = scenario -> new Run(
                scenario,
                duration,
                new Crowd(cacheableCatalogue, cacheableTable),
                new Crowd(stampedeCatalogue, stampedeTable));
    }

    /** A PUT, because browsers do not let another site's page send one. */
    @PutMapping("/demo/{scenario}")
    synchronized Run.Report start(@PathVariable Scenario scenario) {
        if (latest != null && latest.isRunning()) {
            throw new ResponseStatusException(HttpStatus.CONFLICT, "A stampede is already running.");
        }
        latest = runs.apply(scenario);
        latest.start(prices);
        return latest.report();
    }

    @GetMapping("/demo")
    synchronized ResponseEntity<Run.Report> report() {
        return latest == null ? ResponseEntity.noContent().build() : ResponseEntity.ok(latest.report());
    }

    @PreDestroy
    synchronized void stop() {
        if (latest != null) {
            latest.stop();
        }
    }
}
