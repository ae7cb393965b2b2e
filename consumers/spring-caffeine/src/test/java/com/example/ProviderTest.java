package com.example;

import static org.assertj.core.api.Assertions.assertThat;

import com.github.benmanes.caffeine.cache.Cache;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.cache.CacheManager;

class ProviderTest {

    @ParameterizedTest
    @ValueSource(strings = {"spring.application.name=shop", "spring.cache.caffeine.spec=expireAfterWrite=1m"})
    void theApplicationsCaffeineStaysTheProviderBesideStampedesCopy(String property) {
        new ApplicationContextRunner()
                .withUserConfiguration(Application.class)
                .withPropertyValues(property)
                .run(context -> {
                    Application.Prices prices = context.getBean(Application.Prices.class);
                    CacheManager caches = context.getBean(CacheManager.class);

                    assertThat(caches.getCache("other").getNativeCache()).isInstanceOf(Cache.class);
                    assertThat(prices.find("a")).isEqualTo(prices.find("a"));
                });
    }
}
