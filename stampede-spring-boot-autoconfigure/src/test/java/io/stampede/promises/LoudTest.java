package io.stampede.promises;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.stampede.Mode;
import io.stampede.StampedeBatch;
import io.stampede.StampedeEvict;
import io.stampede.StampedeSafe;
import io.stampede.autoconfigure.StampedeAutoConfiguration;
import io.stampede.core.policy.SetupException;
import io.stampede.fixture.App;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Products;
import jakarta.servlet.http.HttpServletRequest;
import java.io.InputStream;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.reactivestreams.Publisher;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

@SuppressWarnings("unused") // they are there to be refused
class LoudTest extends FleetTest {

    static Stream<Arguments> badMethods() {
        return Stream.of(
                arguments(NoTtl.class, List.of("NoTtl.find(long)", "has no ttl", "stampede.defaults.ttl")),
                arguments(BareTtl.class, List.of("BareTtl.find(long)", "\"60\"", "60s")),
                arguments(Placeholder.class, List.of("Placeholder.find(long)", "${no.such}", "Set that property")),
                arguments(BadBeta.class, List.of("beta of", "BadBeta.find(long)", "-1.0", "0 or more")),
                arguments(BadJitter.class, List.of("jitter of", "BadJitter.find(long)", "150%", "20%")),
                arguments(BadSyntax.class, List.of("key of", "BadSyntax.find(long)", "#id +", "syntax")),
                arguments(BadVariable.class, List.of("BadVariable.find(long)", "#idd", "id, p0")),
                arguments(BareName.class, List.of("BareName.find(long)", "Write #id")),
                arguments(EarlyResult.class, List.of("condition of", "#result")),
                arguments(BadBean.class, List.of("unless of", "@nobody")),
                arguments(BadGenerator.class, List.of("BadGenerator.find(long)", "\"nobody\"", "KeyGenerator")),
                arguments(BadUpstream.class, List.of("BadUpstream.find(long)", "stampede.upstreams.db.concurrency")),
                arguments(
                        NeedsRedis.class, List.of("NeedsRedis.find(long)", "LEASE", "spring-boot-starter-data-redis")),
                arguments(Private.class, List.of("Private.find(long)", "is private")),
                arguments(Final.class, List.of("Final.find(long)", "is final")),
                arguments(Static.class, List.of("Static.find(long)", "is static")),
                arguments(Nothing.class, List.of("Nothing.find(long)", "is void")),
                arguments(Streaming.class, List.of("Streaming.find(long)", "Stream", "only once")),
                arguments(Iterating.class, List.of("Iterator", "only once")),
                arguments(Reading.class, List.of("InputStream", "only once")),
                arguments(Publishing.class, List.of("Publisher", "Mono or a Flux")),
                arguments(RequestKey.class, List.of("RequestKey.find(HttpServletRequest)", "key=")),
                arguments(LambdaKey.class, List.of("java.util.function.Supplier", "key=")),
                arguments(TwoTtls.class, List.of("TwoTtls.one(long)", "TwoTtls.other(long)", "\"1m\"", "\"2m\"")),
                arguments(NotABatch.class, List.of("NotABatch.find(long)", "Collection")),
                arguments(EvictsUnknown.class, List.of("EvictsUnknown.save(long)", "\"prodcts\"", "[products]")),
                arguments(EvictsByObject.class, List.of("EvictsByObject.save(Item)", "Products.find(long)", "key=")),
                arguments(EvictsByText.class, List.of("EvictsByText.save(String)", "[String]", "Products.find(long)")),
                arguments(EvictsByTooMuch.class, List.of("EvictsByTooMuch.save(long,String)", "key=")));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("badMethods")
    void aMethodThatCannotWorkStopsStartUp(Class<?> bean, List<String> words) {
        assertStops(app(Products.class, bean), words.toArray(String[]::new));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "stampede.caches.products.tll=1m | stampede.caches.products.tll | stale-if-error",
                "stampede.default.ttl=1m | stampede.default.ttl | defaults",
                "stampede.caches.prodcts.ttl=1m | 'prodcts' | stampede.caches.prodcts.programmatic=true",
                "stampede.caches.products.ttl=10 | stampede.caches.products.ttl | has no unit",
                "stampede.defaults.mode=xfetch | stampede.defaults.mode | spring-boot-starter-data-redis",
                "stampede.defaults.mode=global | stampede.defaults.mode | LEASE",
                "stampede.defaults.beta=eager | stampede.defaults.beta | number",
                "stampede.defaults.near-cache=maybe | stampede.defaults.near-cache | true or false",
                "stampede.caches.products.soft-timeout=1s | soft-timeout | refresh=background",
                "stampede.upstreams.db.concurrency=0 | stampede.upstreams.db.concurrency | Use 1 to",
                "stampede.upstreams.db.queue=5 | stampede.upstreams.db | limits nothing",
                "stampede.upstreams.db.rate=10 | stampede.upstreams.db.rate | 600/1m",
                "stampede.redis.timeout=250 | stampede.redis.timeout | has no unit",
                "stampede.redis.max-value-size=big | stampede.redis.max-value-size | 8MB"
            })
    void aPropertyThatCannotWorkStopsStartUp(String property, String named, String fix) {
        assertStops(app(Products.class).properties(property), named, fix);
    }

    @Test
    void aRedisModeWithoutRedisOnTheClassPathStopsStartUp() {
        App app = app(NeedsRedis.class)
                .prepared(context -> context.setClassLoader(new FilteredClassLoader("org.springframework.data.redis")));

        assertStops(app, "NeedsRedis.find(long)", "LEASE", "spring-boot-starter-data-redis");
    }

    @Test
    void aLazyBeanIsCheckedAtStartUpToo() {
        assertStops(
                app().prepared(context -> context.registerBean(BareTtl.class, bean -> bean.setLazyInit(true))),
                "has no unit");
    }

    @Test
    void aBeanThatGotNoProxyStopsStartUp() {
        assertStops(app().bean(Products.class, new Products(database)), "'products'", "has no proxy");
    }

    @Test
    @ExtendWith(OutputCaptureExtension.class)
    void theFailureIsReportedAsACauseAndAnAction(CapturedOutput log) {
        SpringApplicationBuilder application =
                new SpringApplicationBuilder(Application.class, BareTtl.class).web(WebApplicationType.NONE);

        assertThatThrownBy(application::run).isInstanceOf(SetupException.class);
        assertThat(log.getOut()).containsSubsequence("Description:", "has no unit", "Action:", "such as 500ms");
    }

    private static void assertStops(App app, String... words) {
        Throwable failure = catchThrowable(app::start);
        while (failure != null && !(failure instanceof SetupException)) {
            failure = failure.getCause();
        }
        assertThat(failure).isInstanceOf(SetupException.class).hasMessageContainingAll(words);
    }

    @ImportAutoConfiguration(StampedeAutoConfiguration.class)
    static class Application {}

    record Item(long id) {}

    static class NoTtl {
        @StampedeSafe
        String find(long id) {
            return null;
        }
    }

    static class BareTtl {
        @StampedeSafe(ttl = "60")
        String find(long id) {
            return null;
        }
    }

    static class Placeholder {
        @StampedeSafe(ttl = "${no.such}")
        String find(long id) {
            return null;
        }
    }

    static class BadBeta {
        @StampedeSafe(ttl = "1m", beta = -1)
        String find(long id) {
            return null;
        }
    }

    static class BadJitter {
        @StampedeSafe(ttl = "1m", jitter = "150%")
        String find(long id) {
            return null;
        }
    }

    static class BadSyntax {
        @StampedeSafe(ttl = "1m", key = "#id +")
        String find(long id) {
            return null;
        }
    }

    static class BadVariable {
        @StampedeSafe(ttl = "1m", key = "#id + #idd")
        String find(long id) {
            return null;
        }
    }

    static class BareName {
        @StampedeSafe(ttl = "1m", key = "id")
        String find(long id) {
            return null;
        }
    }

    static class EarlyResult {
        @StampedeSafe(ttl = "1m", condition = "#result != null")
        String find(long id) {
            return null;
        }
    }

    static class BadBean {
        @StampedeSafe(ttl = "1m", unless = "@nobody.minds()")
        String find(long id) {
            return null;
        }
    }

    static class BadGenerator {
        @StampedeSafe(ttl = "1m", keyGenerator = "nobody")
        String find(long id) {
            return null;
        }
    }

    static class BadUpstream {
        @StampedeSafe(ttl = "1m", upstream = "db")
        String find(long id) {
            return null;
        }
    }

    public static class NeedsRedis {
        @StampedeSafe(ttl = "1m", mode = Mode.LEASE)
        public String find(long id) {
            return null;
        }
    }

    static class Private {
        @StampedeSafe(ttl = "1m")
        private String find(long id) {
            return null;
        }
    }

    static class Final {
        @StampedeSafe(ttl = "1m")
        final String find(long id) {
            return null;
        }
    }

    static class Static {
        @StampedeSafe(ttl = "1m")
        static String find(long id) {
            return null;
        }
    }

    static class Nothing {
        @StampedeSafe(ttl = "1m")
        void find(long id) {}
    }

    static class Streaming {
        @StampedeSafe(ttl = "1m")
        Stream<String> find(long id) {
            return null;
        }
    }

    static class Iterating {
        @StampedeSafe(ttl = "1m")
        Optional<Iterator<String>> find(long id) {
            return Optional.empty();
        }
    }

    static class Reading {
        @StampedeSafe(ttl = "1m")
        CompletableFuture<InputStream> find(long id) {
            return null;
        }
    }

    static class Publishing {
        @StampedeSafe(ttl = "1m")
        Publisher<String> find(long id) {
            return null;
        }
    }

    static class RequestKey {
        @StampedeSafe(ttl = "1m")
        String find(HttpServletRequest request) {
            return null;
        }
    }

    static class LambdaKey {
        @StampedeSafe(ttl = "1m")
        String find(long id, List<Supplier<String>> fallbacks) {
            return null;
        }
    }

    static class TwoTtls {
        @StampedeSafe(name = "two", ttl = "1m")
        String one(long id) {
            return null;
        }

        @StampedeSafe(name = "two", ttl = "2m")
        String other(long id) {
            return null;
        }
    }

    static class NotABatch {
        @StampedeBatch
        @StampedeSafe(ttl = "1m")
        String find(long id) {
            return null;
        }
    }

    static class EvictsUnknown {
        @StampedeEvict(name = "prodcts")
        void save(long id) {}
    }

    static class EvictsByObject {
        @StampedeEvict(name = "products")
        void save(Item item) {}
    }

    static class EvictsByText {
        @StampedeEvict(name = "products", key = "#id")
        void save(String id) {}
    }

    static class EvictsByTooMuch {
        @StampedeEvict(name = "products")
        void save(long id, String name) {}
    }
}
