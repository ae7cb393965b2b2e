package com.example;

import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.Mockito.doReturn;
import static org.mockito.Mockito.times;
import static org.mockito.Mockito.verify;

import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.test.context.bean.override.mockito.MockitoSpyBean;
import org.springframework.test.util.AopTestUtils;

@SpringBootTest(properties = "stampede.caches.products.ttl=5m")
class SpiedBeanTest {

    @MockitoSpyBean
    Products products;

    @Autowired
    Shop shop;

    @Test
    void theSpySeesOnlyLoads() {
        assertThat(shop.show("a")).isEqualTo(shop.show("a"));
        verify(products).find("a");

        shop.sell("a");
        shop.show("a");

        verify(products, times(2)).find("a");
    }

    @Test
    void aStubBehindTheProxyIsCached() {
        Products spy = AopTestUtils.getUltimateTargetObject(products);
        doReturn("first", "second").when(spy).find("b");

        assertThat(shop.show("b")).isEqualTo("first");
        assertThat(shop.show("b")).isEqualTo("first");
    }
}
