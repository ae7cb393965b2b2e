package com.example

import io.stampede.Stampede
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.Test
import org.springframework.beans.factory.annotation.Autowired
import org.springframework.context.annotation.Import
import org.springframework.test.web.reactive.server.WebTestClient

/** What must hold under `@WebFluxTest`, which each Boot version has in another package. */
@Import(Products::class, Database::class)
abstract class Slice {

    @Test
    fun `calls pass through, and the bean injects`(@Autowired web: WebTestClient, @Autowired stampede: Stampede) {
        for (load in 1..2) {
            web.get().uri("/products/a").exchange().expectBody().jsonPath("load").isEqualTo(load)
        }
        assertThat(stampede.cacheNames()).isEmpty()
    }
}
