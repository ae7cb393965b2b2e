package com.example;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.example.Products.Product;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.boot.SpringApplication;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.task.AsyncTaskExecutor;
import org.springframework.core.task.SimpleAsyncTaskExecutor;
import org.springframework.core.task.VirtualThreadTaskExecutor;

class TwoNodesTest {

    private static final Runnable NO_DELAY = () -> {};

    @AutoClose
    private static final ConfigurableApplicationContext first = start();

    @AutoClose
    private static final ConfigurableApplicationContext second = start();

    private final Products one = first.getBean(Products.class);
    private final Products other = second.getBean(Products.class);

    private static ConfigurableApplicationContext start() {
        String port = Objects.requireNonNull(System.getenv("REDIS_PORT"), "scripts/test-consumers sets REDIS_PORT");
        return SpringApplication.run(
                Application.class,
                "--spring.data.redis.url=redis://127.0.0.1:" + port,
                "--spring.threads.virtual.enabled=true",
                "--stampede.redis.timeout=5s",
                "--stampede.defaults.lease.duration=20s",
                "--stampede.upstreams.database.concurrency=8");
    }

    @Test
    void oneNodesLoadIsTheOthersHit() {
        assertThat(one.find("a", NO_DELAY)).isEqualTo(other.find("a", NO_DELAY));
        assertThat(one.search("a")).isEqualTo(other.search("a"));
    }

    @Test
    void anEvictionReachesTheOtherNode() {
        Product old = one.find("b", NO_DELAY);

        other.changed("b");

        assertThat(one.find("b", NO_DELAY)).isNotEqualTo(old);
    }

    @Test
    void aHerdOnBothNodesSharesOneLoad() {
        assertThat(answersTo(100, new SimpleAsyncTaskExecutor())).hasSize(1);
    }

    @Test
    @Tag("virtual-threads")
    void tenThousandVirtualThreadsShareOneLoad() {
        assertThat(answersTo(10_000, new VirtualThreadTaskExecutor())).hasSize(1);
    }

    /** The different answers that this many callers get for one cold key. */
    private List<Product> answersTo(int callers, AsyncTaskExecutor threads) {
        CountDownLatch arrived = new CountDownLatch(callers);
        Runnable untilAllHaveArrived = () -> await().atMost(Duration.ofSeconds(25)).until(() -> arrived.getCount() == 0);
        List<CompletableFuture<Product>> calls = IntStream.range(0, callers)
                .mapToObj(i -> threads.submitCompletable(() -> {
                    arrived.countDown();
                    return (i % 2 == 0 ? one : other).find("hot for " + callers, untilAllHaveArrived);
                }))
                .toList();
        return calls.stream().map(CompletableFuture::join).distinct().toList();
    }
}
