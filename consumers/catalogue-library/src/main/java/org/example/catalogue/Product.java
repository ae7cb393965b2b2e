package org.example.catalogue;

import java.io.Serializable;

/** @param version differs each time that the product is read from the database or saved */
public record Product(String sku, String version) implements Serializable {}
