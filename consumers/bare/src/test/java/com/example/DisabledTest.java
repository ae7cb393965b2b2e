package com.example;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.Stampede;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;

@SpringBootTest(properties = {"stampede.enabled=false", "stampede.caches.products.ttl=5m"})
class DisabledTest {

    @Test
    void annotationsPassThrough(@Autowired Products products) {
        assertThat(products.find("a")).isNotEqualTo(products.find("a"));
    }

    @Test
    void theBeanInjectsAndHoldsNothing(@Autowired Stampede stampede) {
        stampede.cache("products").put("a", "kept");

        assertThat(stampede.cache("products").get("a", () -> "loaded")).isEqualTo("loaded");
    }
}
