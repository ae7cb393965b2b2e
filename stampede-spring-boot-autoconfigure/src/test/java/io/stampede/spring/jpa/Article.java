package io.stampede.spring.jpa;

import jakarta.persistence.Basic;
import jakarta.persistence.ElementCollection;
import jakarta.persistence.Entity;
import jakarta.persistence.FetchType;
import jakarta.persistence.Id;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/** An entity whose body is lazy once its bytecode is enhanced. A test reads the enhanced class as a supplier. */
@Entity
public class Article implements Supplier<String> {

    @Id
    long id = 1;

    @Basic(fetch = FetchType.LAZY)
    String body = "text";

    @ElementCollection
    List<String> comments = new ArrayList<>();

    @Override
    public String get() {
        return body;
    }
}
