package io.stampede.adopt;

import io.stampede.Mode;
import io.stampede.fixture.App;
import io.stampede.fixture.FleetTest;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.context.annotation.Bean;

/** A test of applications that have a {@code CacheManager} of their own, and adopt the cache "a" or also "b". */
abstract class AdoptingTest extends FleetTest {

    @Target(ElementType.METHOD)
    @Retention(RetentionPolicy.RUNTIME)
    @ParameterizedTest
    @EnumSource(
            value = Mode.class,
            names = {"LOCAL", "LEASE"})
    @interface LocalAndLease {}

    @EnableCaching
    static class SpringCaching {
        @Bean
        ConcurrentMapCacheManager cacheManager() {
            return new ConcurrentMapCacheManager();
        }
    }

    App adopting(Mode mode, Class<?>... beans) {
        return app(mode, beans)
                .with(SpringCaching.class)
                .properties("stampede.defaults.ttl=1h", "stampede.caches.a.adopt=true");
    }

    App adoptingBoth(Mode mode, Class<?>... beans) {
        return adopting(mode, beans).properties("stampede.caches.b.adopt=true");
    }
}
