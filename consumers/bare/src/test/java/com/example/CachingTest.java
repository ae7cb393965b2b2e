package com.example;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.core.task.VirtualThreadTaskExecutor;

@SpringBootTest(properties = "spring.threads.virtual.enabled=true")
class CachingTest {

    @Autowired
    Products products;

    @Autowired
    Shop shop;

    @Test
    void aValueIsKeptUntilItIsEvicted() {
        String first = products.find("a");
        assertThat(products.find("a")).isEqualTo(first);

        products.changed("a");
        String second = products.find("a");
        shop.withdraw("a");

        assertThat(List.of(first, second, products.find("a"))).doesNotHaveDuplicates();
    }

    @Test
    void aFuturesValueIsKept() {
        assertThat(products.findLater("b").join())
                .isEqualTo(products.findLater("b").join());
    }

    @Test
    @Tag("virtual-threads")
    void tenThousandVirtualThreadsShareOneLoad() {
        VirtualThreadTaskExecutor threads = new VirtualThreadTaskExecutor();
        CountDownLatch arrived = new CountDownLatch(10_000);
        Runnable untilAllHaveArrived = () -> await().atMost(Duration.ofSeconds(25)).until(() -> arrived.getCount() == 0);

        List<CompletableFuture<String>> calls = Stream.generate(() -> threads.submitCompletable(() -> {
                    arrived.countDown();
                    return products.findAfter("hot", untilAllHaveArrived);
                }))
                .limit(10_000)
                .toList();

        assertThat(calls.stream().map(CompletableFuture::join).distinct()).hasSize(1);
    }
}
