package io.stampede.sample.catalogue;

import java.util.Optional;

/** Products, read through a cache. */
public interface Catalogue {

    Optional<Product> find(String sku);

    /** Empties the cache. */
    void forgetAll();
}
