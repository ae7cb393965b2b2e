package com.example;

import io.stampede.StampedeEvict;
import io.stampede.StampedeSafe;
import java.util.Optional;
import org.springframework.data.repository.CrudRepository;

public interface Baskets extends CrudRepository<Basket, Long> {

    @Override
    @StampedeSafe(name = "baskets", ttl = "1h")
    Optional<Basket> findById(Long id);

    @Override
    @StampedeEvict(name = "baskets", key = "#result.id")
    <S extends Basket> S save(S basket);
}
