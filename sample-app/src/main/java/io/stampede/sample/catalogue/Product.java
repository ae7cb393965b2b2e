package io.stampede.sample.catalogue;

import java.io.Serializable;
import java.math.BigDecimal;

/** Serializable for Spring's own Redis cache. Stampede does not need that. */
public record Product(String sku, String name, BigDecimal price) implements Serializable {}
