package io.stampede.benchmarks.entities;

import jakarta.persistence.Entity;
import jakarta.persistence.FetchType;
import jakarta.persistence.Id;
import jakarta.persistence.Index;
import jakarta.persistence.ManyToOne;
import jakarta.persistence.Table;
import jakarta.persistence.Version;
import java.math.BigDecimal;
import org.jspecify.annotations.Nullable;

/** The entity that is cached. */
@Entity
@Table(indexes = @Index(columnList = "shelf"))
public class Book {

    @Id
    long id;

    @Version
    long version;

    long shelf;
    String title = "";
    BigDecimal price = BigDecimal.ZERO;

    @ManyToOne(fetch = FetchType.LAZY)
    @Nullable
    Author author;

    protected Book() {}

    Book(long id, long shelf, Author author) {
        this.id = id;
        this.shelf = shelf;
        this.author = author;
        title = "Book " + id;
        price = BigDecimal.valueOf(999 + id, 2);
    }
}
