package io.stampede.aspects;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.github.resilience4j.bulkhead.BulkheadConfig;
import io.github.resilience4j.bulkhead.BulkheadRegistry;
import io.github.resilience4j.bulkhead.ThreadPoolBulkheadRegistry;
import io.github.resilience4j.bulkhead.annotation.Bulkhead;
import io.github.resilience4j.spring6.bulkhead.configure.BulkheadAspect;
import io.github.resilience4j.spring6.bulkhead.configure.BulkheadConfigurationProperties;
import io.github.resilience4j.spring6.fallback.FallbackExecutor;
import io.github.resilience4j.spring6.fallback.configure.FallbackConfiguration;
import io.github.resilience4j.spring6.spelresolver.SpelResolver;
import io.github.resilience4j.spring6.spelresolver.configure.SpelResolverConfiguration;
import io.stampede.Mode;
import io.stampede.StampedeSafe;
import io.stampede.core.store.Count;
import io.stampede.fixture.App;
import io.stampede.fixture.Database;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Gate;
import io.stampede.fixture.Node;
import io.stampede.testing.Slow;
import java.time.Duration;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.resilience.annotation.ConcurrencyLimit;
import org.springframework.resilience.annotation.EnableResilientMethods;

/** A limit on concurrent calls is outside the cache, and holds for background loads too. */
@Slow
class ConcurrencyLimitTest extends FleetTest {

    @EnableResilientMethods
    @Import({FallbackConfiguration.class, SpelResolverConfiguration.class})
    static class Limits {
        @Bean
        BulkheadAspect bulkheads(FallbackExecutor fallbacks, SpelResolver names) {
            BulkheadConfig one = BulkheadConfig.custom()
                    .maxConcurrentCalls(1)
                    .maxWaitDuration(Duration.ofSeconds(30))
                    .build();
            return new BulkheadAspect(
                    new BulkheadConfigurationProperties(),
                    ThreadPoolBulkheadRegistry.ofDefaults(),
                    BulkheadRegistry.of(one),
                    List.of(),
                    fallbacks,
                    names);
        }
    }

    static class Prices {
        @Autowired
        Database database;

        @ConcurrencyLimit(1)
        @StampedeSafe(name = "prices")
        public String limited(int id) {
            return database.read(id);
        }

        @Bulkhead(name = "prices")
        @StampedeSafe(name = "prices")
        public String inBulkhead(int id) {
            return database.read(id);
        }

        @ConcurrencyLimit(limit = 1, policy = ConcurrencyLimit.ThrottlePolicy.REJECT)
        @StampedeSafe(name = "prices")
        public String rejecting(int id) {
            return database.read(id);
        }
    }

    private App limited(String... properties) {
        return app(Mode.LOCAL, Limits.class, Prices.class)
                .properties("stampede.defaults.ttl=1m")
                .properties(properties);
    }

    @Test
    void backgroundRefreshesRunOneAtATime() {
        Node node = limited("stampede.defaults.stale-while-revalidate=1h").start();
        Prices prices = node.bean(Prices.class);
        database.takes(Duration.ofMillis(30));

        for (IntFunction<String> read : List.<IntFunction<String>>of(prices::limited, prices::inBulkhead)) {
            for (int id = 0; id < 6; id++) {
                node.cache("prices").put(id, "old");
                node.cache("prices").expire(id);
            }
            assertThat(IntStream.range(0, 6).mapToObj(read)).containsOnly("old");
            await().until(() -> node.engine("prices").flights() == 0);
            assertThat(IntStream.range(0, 6).mapToObj(read)).doesNotContain("old");
        }

        assertThat(database.loads()).isEqualTo(12);
        assertThat(database.peak()).isOne();
    }

    @Test
    void aCallerInsideTheLimitNeverWaitsForALoadThatQueuesForIt() {
        Node node = limited(
                        "stampede.defaults.keep-warm=1h",
                        "stampede.defaults.stale-while-revalidate=1h",
                        "stampede.defaults.max-wait=5s",
                        "stampede.defaults.upstream=db",
                        "stampede.upstreams.db.concurrency=1")
                .start();
        Prices prices = node.bean(Prices.class);
        database.takes(Duration.ofMillis(2));

        for (int round = 0; round < 30; round++) {
            prices.limited(1);
            node.cache("prices").expire(1);
            prices.limited(1);
            node.cache("prices").evict(1);
            assertThat(List.of(prices.limited(1), prices.limited(100 + round))).allMatch(row -> row.endsWith(":v1"));
        }
    }

    @Test
    void aWarmKeyThatTheLimitRejectsIsRefreshedLater() {
        Node node = limited("stampede.defaults.keep-warm=1h").start();
        Prices prices = node.bean(Prices.class);
        prices.rejecting(1);
        Gate gate = database.holdNext();
        var holder = call(() -> prices.rejecting(2));
        gate.awaitArrival();

        node.cache("prices").evict(1);
        Database.pause(Duration.ofMillis(1200));
        gate.open();
        holder.get();

        await().until(() -> node.cache("prices").contains(1));
        assertThat(database.peak()).isOne();
        assertThat(node.count("prices", Count.FAILURE)).isZero();
        assertThat(node.engine("prices").backgroundDisabledReason()).isNull();
    }
}
