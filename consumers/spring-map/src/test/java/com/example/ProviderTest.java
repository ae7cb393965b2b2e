package com.example;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.cache.CacheManager;
import org.springframework.cache.concurrent.ConcurrentMapCache;

class ProviderTest {

    private static final String SPEC = "spring.cache.caffeine.spec=expireAfterWrite=1m";
    private static final String[] A_CACHE = {"stampede.caches.own.programmatic=true", "stampede.defaults.ttl=1m"};

    private final ApplicationContextRunner application =
            new ApplicationContextRunner().withUserConfiguration(Application.class);

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theMapStaysTheProviderAndCachesAFuture(boolean withStarter) {
        ApplicationContextRunner plainSpring = application
                .withPropertyValues("stampede.enabled=false")
                .withClassLoader(new FilteredClassLoader("com.github.benmanes"));

        (withStarter ? application : plainSpring).run(context -> {
            Application.Prices prices = context.getBean(Application.Prices.class);

            assertThat(prices.find("a")).isCompletedWithValue(1);
            assertThat(prices.find("a")).isCompletedWithValue(1);
            assertThat(context.getBean(CacheManager.class).getCache("prices")).isInstanceOf(ConcurrentMapCache.class);
        });
    }

    @Test
    void anApplicationThatCountedOnTheFirstReleasesCaffeineIsToldToAddIt() {
        application
                .withPropertyValues(A_CACHE)
                .withPropertyValues(SPEC)
                .run(context -> assertThat(context).getFailure().hasMessageContaining("spring.cache.caffeine.spec"));
    }

    @Test
    void aSpecWithoutEffectStopsNoOtherApplication() {
        application.withPropertyValues(SPEC).run(context -> assertThat(context).hasNotFailed());
        application
                .withPropertyValues(A_CACHE)
                .withPropertyValues(SPEC, "spring.cache.type=simple")
                .run(context -> assertThat(context).hasNotFailed());
    }
}
