package io.stampede.aspects;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.github.resilience4j.circuitbreaker.CircuitBreakerRegistry;
import io.github.resilience4j.circuitbreaker.annotation.CircuitBreaker;
import io.github.resilience4j.spring6.circuitbreaker.configure.CircuitBreakerAspect;
import io.github.resilience4j.spring6.circuitbreaker.configure.CircuitBreakerConfigurationProperties;
import io.github.resilience4j.spring6.fallback.FallbackExecutor;
import io.github.resilience4j.spring6.fallback.configure.FallbackConfiguration;
import io.github.resilience4j.spring6.spelresolver.SpelResolver;
import io.github.resilience4j.spring6.spelresolver.configure.SpelResolverConfiguration;
import io.stampede.Mode;
import io.stampede.StampedeSafe;
import io.stampede.fixture.App;
import io.stampede.fixture.Database;
import io.stampede.fixture.EveryMode;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Node;
import io.stampede.testing.Slow;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceTransactionManagerAutoConfiguration;
import org.springframework.boot.transaction.autoconfigure.TransactionAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.retry.annotation.Backoff;
import org.springframework.retry.annotation.EnableRetry;
import org.springframework.retry.annotation.Recover;
import org.springframework.retry.annotation.Retryable;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.AbstractPlatformTransactionManager;

/** Resilience4j and Spring Retry, each with its default order. */
@Slow
class ResilienceTest extends FleetTest {

    private App resilient(Mode mode) {
        return app(mode, Resilience.class, Prices.class, Rates.class)
                .autoConfigured(
                        DataSourceAutoConfiguration.class,
                        DataSourceTransactionManagerAutoConfiguration.class,
                        TransactionAutoConfiguration.class);
    }

    @EveryMode
    void aFallbackIsNotCachedAndAHitOpensNoTransaction(Mode mode) {
        Node node = resilient(mode).start();
        List<TransactionExecution> begun = new ArrayList<>();
        node.bean(AbstractPlatformTransactionManager.class).addListener(new TransactionExecutionListener() {
            @Override
            public void beforeBegin(TransactionExecution transaction) {
                begun.add(transaction);
            }
        });
        List<IntFunction<String>> methods = List.of(node.bean(Prices.class)::find, node.bean(Rates.class)::find);

        database.failsWith(IllegalStateException::new);
        assertThat(methods).allSatisfy(find -> assertThat(find.apply(1)).isEqualTo("fallback"));
        assertThat(database.loads()).as("one attempt, and three").isEqualTo(4);

        database.failsWith(null);
        for (int i = 0; i < 3; i++) {
            assertThat(methods).allSatisfy(find -> assertThat(find.apply(1)).isEqualTo("1:v1"));
        }
        assertThat(database.loads()).isEqualTo(6);
        assertThat(begun).hasSize(6);
    }

    @Test
    void staleIfErrorComesBeforeAFallback() {
        Node node = resilient(Mode.LOCAL)
                .properties("stampede.defaults.stale-if-error=1h")
                .start();
        List<IntFunction<String>> methods = List.of(node.bean(Prices.class)::find, node.bean(Rates.class)::find);
        assertThat(methods).allSatisfy(find -> assertThat(find.apply(1)).isEqualTo("1:v1"));
        node.cache("prices").expire(1);
        node.cache("rates").expire(1);
        database.failsWith(IllegalStateException::new);

        assertThat(methods).allSatisfy(find -> assertThat(find.apply(1)).isEqualTo("1:v1"));
        assertThat(database.loads()).isEqualTo(4);
    }

    @Test
    void aFailedBackgroundRefreshIsOneAttemptAndKeepsTheOldValue() {
        Node node = resilient(Mode.LOCAL)
                .properties("stampede.defaults.stale-while-revalidate=1h")
                .start();
        List<IntFunction<String>> methods = List.of(node.bean(Prices.class)::find, node.bean(Rates.class)::find);
        assertThat(methods).allSatisfy(find -> assertThat(find.apply(1)).isEqualTo("1:v1"));
        node.cache("prices").expire(1);
        node.cache("rates").expire(1);
        database.failsWith(IllegalStateException::new);

        assertThat(methods).allSatisfy(find -> assertThat(find.apply(1)).isEqualTo("1:v1"));
        await().until(() ->
                node.engine("prices").flights() + node.engine("rates").flights() == 0);

        assertThat(database.loads()).isEqualTo(4);
        assertThat(methods).allSatisfy(find -> assertThat(find.apply(1)).isEqualTo("1:v1"));
        assertThat(node.bean(CircuitBreakerRegistry.class)
                        .circuitBreaker("prices")
                        .getMetrics()
                        .getNumberOfBufferedCalls())
                .as("each call counts once, hit or not")
                .isEqualTo(3);
    }

    @EnableRetry
    @Import({FallbackConfiguration.class, SpelResolverConfiguration.class})
    static class Resilience {
        @Bean
        CircuitBreakerRegistry breakers() {
            return CircuitBreakerRegistry.ofDefaults();
        }

        @Bean
        CircuitBreakerAspect breakerAspect(
                CircuitBreakerRegistry breakers, FallbackExecutor fallbacks, SpelResolver names) {
            return new CircuitBreakerAspect(
                    new CircuitBreakerConfigurationProperties(), breakers, List.of(), fallbacks, names);
        }
    }

    static class Prices {
        @Autowired
        Database database;

        @CircuitBreaker(name = "prices", fallbackMethod = "fallback")
        @Transactional
        @StampedeSafe(name = "prices", ttl = "10m")
        public String find(int id) {
            return database.read(id);
        }

        public String fallback(int id, IllegalStateException failure) {
            return "fallback";
        }
    }

    static class Rates {
        @Autowired
        Database database;

        @Retryable(backoff = @Backoff(1))
        @Transactional
        @StampedeSafe(name = "rates", ttl = "10m")
        public String find(int id) {
            return database.read(id);
        }

        @Recover
        public String fallback(IllegalStateException failure, int id) {
            return "fallback";
        }
    }
}
