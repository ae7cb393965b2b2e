package io.stampede.benchmarks.entities;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;

/** The relation of a {@link Book}. */
@Entity
public class Author {

    @Id
    long id;

    String name = "";

    protected Author() {}

    Author(long id) {
        this.id = id;
        name = "Author " + id;
    }
}
