package io.stampede.adopt;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.stampede.Mode;
import io.stampede.StampedeSafe;
import io.stampede.adopt.CacheSurvey.Candidate;
import io.stampede.fixture.App;
import io.stampede.fixture.Node;
import io.stampede.fixture.Tenant;
import io.stampede.policy.SetupException;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.CachePut;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.CachingConfigurer;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.cache.interceptor.CacheResolver;
import org.springframework.cache.support.NoOpCacheManager;
import org.springframework.context.annotation.AdviceMode;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Primary;

class AdoptionObstaclesTest extends AdoptingTest {

    static class Plain {
        @Cacheable("a")
        public String find(long id) {
            return "";
        }
    }

    static class Resolved {
        @Cacheable(cacheNames = "a", cacheResolver = "resolver")
        public String find(long id) {
            return "";
        }
    }

    static class Partly {
        @Cacheable({"a", "b"})
        public String find(long id) {
            return "";
        }
    }

    static class PutElsewhere {
        @Cacheable("a")
        @CachePut("b")
        public String find(long id) {
            return "";
        }
    }

    static class Streaming {
        @Cacheable("a")
        public Stream<String> find(long id) {
            return Stream.of();
        }
    }

    static class Unmanaged {
        @Cacheable(cacheNames = "a", cacheManager = "missing")
        public String find(long id) {
            return "";
        }
    }

    static class Further {
        @Cacheable({"b", "c"})
        public String find(long id) {
            return "";
        }
    }

    static class Mixed {
        @Cacheable("a")
        @StampedeSafe(name = "b")
        public String find(long id) {
            return "";
        }
    }

    static class Standard {
        @javax.cache.annotation.CacheResult(cacheName = "a")
        public String find(long id) {
            return "";
        }
    }

    static class SecondManager {
        @Bean
        @Primary
        CacheManager second() {
            return new ConcurrentMapCacheManager();
        }

        @CacheEvict(cacheNames = "a", cacheManager = "cacheManager")
        public void changed(long id) {}
    }

    static class Resolving implements CachingConfigurer {
        @Override
        public CacheResolver cacheResolver() {
            return call -> List.of();
        }
    }

    static class TurnedOff implements CachingConfigurer {
        @Override
        public CacheManager cacheManager() {
            return new NoOpCacheManager();
        }
    }

    static class ByTenant extends ConcurrentMapCacheManager {
        @Override
        public Cache getCache(String name) {
            return super.getCache(Tenant.name() + name);
        }
    }

    static class Tenants implements CachingConfigurer {
        @Override
        public CacheManager cacheManager() {
            return new ByTenant();
        }
    }

    @EnableCaching(mode = AdviceMode.ASPECTJ)
    static class Weaving {
        @Bean
        CacheManager cacheManager() {
            return new ConcurrentMapCacheManager();
        }
    }

    static Stream<Arguments> obstacles() {
        return Stream.of(
                besidePlain(Resolved.class, "Resolved.find(long) has the cacheResolver 'resolver'"),
                besidePlain(Streaming.class, "Streaming.find(long) returns java.util.stream.Stream"),
                besidePlain(Unmanaged.class, "Unmanaged.find(long), because its CacheManager cannot be found"),
                besidePlain(Mixed.class, "Mixed.find(long) has both"),
                besidePlain(Standard.class, "Standard.find names cache 'a', and Stampede does not take over JSR-107"),
                besidePlain(SecondManager.class, "SecondManager.changed(long) use it through different CacheManagers"),
                besidePlain(Resolving.class, "Plain.find(long), because the cacheResolver"),
                besidePlain(TurnedOff.class, "Plain.find(long), because its NoOpCacheManager"),
                besidePlain(Tenants.class, "ByTenant could be choosing caches by tenant"),
                Arguments.of(List.of(Weaving.class), "Plain.find(long), because AspectJ"),
                Arguments.of(List.of(), "Plain.find(long), because without @EnableCaching"));
    }

    private static Arguments besidePlain(Class<?> bean, String reason) {
        return Arguments.of(List.of(SpringCaching.class, bean), reason);
    }

    @ParameterizedTest
    @MethodSource("obstacles")
    void theSurveyForetellsWhatStopsStartUp(List<Class<?>> beans, String reason) {
        App app = app(Plain.class).with(beans.toArray(Class<?>[]::new)).properties("stampede.defaults.ttl=1h");
        Candidate candidate = app.start().bean(CacheSurvey.class).candidates().get(0);

        assertThat(candidate.obstacles()).first().asString().contains(reason);
        assertThatExceptionOfType(SetupException.class)
                .isThrownBy(app.properties("stampede.caches.a.adopt=true")::start)
                .withMessage(candidate.obstacles().get(0));
    }

    @ParameterizedTest
    @ValueSource(classes = {Partly.class, PutElsewhere.class})
    void cachesThatShareACacheableMethodAreAdoptedTogether(Class<?> bean) {
        App app = app(SpringCaching.class, bean, Further.class).properties("stampede.defaults.ttl=1h");
        Candidate candidate = app.start().bean(CacheSurvey.class).candidates().get(0);
        assertThat(candidate.companions()).containsExactly("b", "c");
        assertThat(candidate.obstacles()).isEmpty();

        assertThatExceptionOfType(SetupException.class)
                .isThrownBy(app.properties("stampede.caches.a.adopt=true")::start)
                .withMessageContaining(bean.getSimpleName() + ".find(long) has a @Cacheable and also uses [b]");
        app.properties("stampede.caches.b.adopt=true", "stampede.caches.c.adopt=true");
        assertThat(app.start().stampede().cacheNames()).containsExactly("a", "b", "c");
    }

    static class Elsewhere {
        @Cacheable("c")
        public String find(long id) {
            return "";
        }

        @CacheEvict({"c", "unread"})
        public void changed(long id) {}
    }

    @Test
    void theSurveyListsOnlyCachesThatAreReadAndNotAdopted() {
        Node node = adopting(Mode.LOCAL, Plain.class, Elsewhere.class).start();
        String bean = Elsewhere.class.getName();

        assertThat(node.bean(CacheSurvey.class).candidates())
                .containsExactly(new Candidate(
                        "c", List.of(bean + ".changed(long)", bean + ".find(long)"), List.of(), List.of()));
    }

    @Test
    void aNameThatNothingUsesStopsStartUpUnlessItIsProgrammatic() {
        App app = adoptingBoth(Mode.LOCAL, Plain.class);
        assertThatExceptionOfType(SetupException.class)
                .isThrownBy(app::start)
                .withMessageContainingAll("no annotation has the cache name 'b'", "programmatic");

        Node node = app.properties("stampede.caches.b.programmatic=true").start();
        node.bean(CacheManager.class).getCache("b").put(1, "one");
        assertThat(node.cache("b").contains(1)).isTrue();
    }

    @Test
    void anAdoptedCacheNeedsATtl() {
        assertThatExceptionOfType(SetupException.class)
                .isThrownBy(app(SpringCaching.class, Plain.class).properties("stampede.caches.a.adopt=true")::start)
                .withMessageContaining("stampede.caches.a.ttl");
    }

    @Test
    void cachesCannotBeAdoptedByDefault() {
        assertThatThrownBy(app().properties("stampede.defaults.adopt=true")::start)
                .hasStackTraceContaining("a property that Stampede does not have");
    }
}
