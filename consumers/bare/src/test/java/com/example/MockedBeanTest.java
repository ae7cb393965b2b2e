package com.example;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;
import static org.mockito.Mockito.when;

import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.test.context.bean.override.mockito.MockitoBean;

@SpringBootTest(properties = "stampede.caches.products.ttl=5m")
class MockedBeanTest {

    @MockitoBean
    Products products;

    @Autowired
    Shop shop;

    @Test
    void everyCallReachesTheMock() {
        when(products.find("a")).thenReturn("first", "second");

        assertThat(shop.show("a")).isEqualTo("first");
        assertThat(shop.show("a")).isEqualTo("second");
    }

    @Test
    void otherBeansCanStillEvictFromItsCache() {
        assertThatNoException().isThrownBy(() -> shop.sell("a"));
        assertThatNoException().isThrownBy(() -> shop.withdraw("a"));
    }
}
