package io.stampede.upgrade.app;

import java.io.Serializable;
import java.util.UUID;

/**
 * An immutable value.
 *
 * @param load differs for every load, so two products are equal only if they come from the same one
 */
public record Product(String key, UUID load) implements Serializable {

    public static Product of(Object key) {
        return new Product(String.valueOf(key), UUID.randomUUID());
    }
}
