package com.example;

import io.stampede.StampedeSafe;
import java.util.Optional;
import org.springframework.data.jpa.repository.JpaRepository;
import org.springframework.data.jpa.repository.Query;

public interface Products extends JpaRepository<Product, Long> {

    @StampedeSafe(name = "product-names", tags = "'names'")
    @Query("select p.name from Product p where p.id = :id")
    Optional<String> nameOf(long id);
}
