package io.stampede.sample.catalogue;

import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** Tells how many queries each catalogue has sent to this instance's database. */
@RestController
class QueriesController {

    record Queries(long cacheable, long stampede) {}

    private final ProductTable cacheableTable;
    private final ProductTable stampedeTable;

    QueriesController(ProductTable cacheableTable, ProductTable stampedeTable) {
        this.cacheableTable = cacheableTable;
        this.stampedeTable = stampedeTable;
    }

    @GetMapping("/queries")
    Queries queries() {
        return new Queries(cacheableTable.queries(), stampedeTable.queries());
    }
}
