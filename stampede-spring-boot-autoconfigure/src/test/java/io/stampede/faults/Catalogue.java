package io.stampede.faults;

import io.stampede.StampedeBatch;
import io.stampede.StampedeSafe;
import io.stampede.fixture.Database;
import java.util.Collection;
import java.util.Map;
import java.util.stream.Collectors;

/** A service with batches, tags, and braces wherever they could break a cluster's hash tags. */
public class Catalogue {

    static final String NAME = "cata{log}ue";

    private final Database database;

    Catalogue(Database database) {
        this.database = database;
    }

    @StampedeBatch
    @StampedeSafe(name = NAME, ttl = "10m", tags = "'{tag' + #skus.length() + '}'")
    public Map<String, String> findAll(Collection<String> skus) {
        return skus.stream().collect(Collectors.toMap(sku -> sku, database::read));
    }
}
