package io.stampede.spring.adopt;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.stampede.Mode;
import io.stampede.core.concurrent.Time;
import io.stampede.fixture.Gate;
import io.stampede.fixture.ManualTime;
import io.stampede.fixture.Node;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.springframework.cache.Cache;
import org.springframework.cache.concurrent.ConcurrentMapCache;
import org.springframework.cache.support.SimpleCacheManager;
import org.springframework.cache.transaction.TransactionAwareCacheDecorator;
import reactor.core.publisher.Mono;

/** A value and its record are read and written in two steps. These tests let time pass between the two. */
class AdoptedAgeTest extends AdoptingTest {

    private static final String TTL = "stampede.defaults.ttl=10s";

    private final ManualTime time = new ManualTime();

    // Each of these runs once, at the cache's next such step.
    private final AtomicReference<Runnable> afterRead = new AtomicReference<>();
    private final AtomicReference<Runnable> beforePut = new AtomicReference<>();
    private final AtomicReference<Runnable> afterPut = new AtomicReference<>();

    private final Cache cache = new ConcurrentMapCache("items") {
        @Override
        protected Object lookup(Object key) {
            Object value = super.lookup(key);
            runOnce(afterRead);
            return value;
        }

        @Override
        public void put(Object key, Object value) {
            runOnce(beforePut);
            super.put(key, value);
            runOnce(afterPut);
        }
    };

    private static void runOnce(AtomicReference<Runnable> step) {
        Runnable due = step.getAndSet(null);
        if (due != null) {
            due.run();
        }
    }

    private Node start(Cache adopted, String... properties) {
        SimpleCacheManager manager = new SimpleCacheManager();
        manager.setCaches(List.of(adopted));
        return adopting(app(Mode.LOCAL), beans -> manager)
                .bean(Time.class, time)
                .properties(properties)
                .start();
    }

    private void pass(int seconds) {
        time.advance(Duration.ofSeconds(seconds));
    }

    @Test
    void aSlowPutDoesNotMakeALoadedValueYounger() {
        Node node = start(cache, TTL);
        Items items = items(node);
        List<Runnable> loads = List.of(
                () -> items.find(1),
                () -> items.future(1, CompletableFuture.completedFuture("1:v1")).join(),
                () -> items.mono(1, Mono.just("1:v1")).block());
        for (Runnable load : loads) {
            beforePut.set(() -> pass(6));
            load.run();
            pass(3);
            assertThat(own(node).get(1, String.class)).isEqualTo("1:v1");
            pass(2);
            assertThat(own(node).get(1)).isNull();
        }
    }

    @Test
    void aLateCommitDoesNotMakeALoadedValueYounger() {
        Node node = start(new TransactionAwareCacheDecorator(cache), TTL);
        inTransaction(node, () -> {
            items(node).find(1);
            pass(6);
        });

        assertThat(own(node).get(1, String.class)).isEqualTo("1:v1");
        pass(5);
        assertThat(own(node).get(1)).isNull();
    }

    @Test
    void aValueThatHasExpiredByItsCommitDoesNotReplaceANewerOne() {
        Node node = start(new TransactionAwareCacheDecorator(cache), TTL);
        inTransaction(node, () -> {
            items(node).load(1, () -> "expired");
            pass(11);
            call(() -> items(node).load(1, () -> "newer")).get();
        });

        assertThat(own(node).get(1, String.class)).isEqualTo("newer");
    }

    @Test
    void aSlowPutDoesNotMakeAnotherCallersPutYounger() {
        Node node = start(cache, TTL);
        afterPut.set(() -> {
            call(() -> items(node).put(1, "second")).get();
            pass(11);
        });
        items(node).put(1, "first");

        assertThat(own(node).get(1)).isNull();
    }

    @Test
    void aPutThatIsUnderWayDoesNotMakeTheOldValueYounger() {
        Node node = start(cache, TTL);
        for (int age : new int[] {1, 6, 9}) {
            items(node).put(age, "old");
            pass(age);
            beforePut.set(() -> {
                if (age < 9) {
                    assertThat(call(() -> own(node).get(age, String.class)).get())
                            .isEqualTo("old");
                }
                time.advance(Duration.ofSeconds(10L - age).plusMillis(1));
                assertThat(call(() -> own(node).get(age)).get()).isNull();
            });
            items(node).put(age, "new");
        }
    }

    @Test
    void aSlowReaderGetsNoExpiredValueOnTheRecordOfItsSuccessor() {
        Node node = start(cache, TTL);
        items(node).load(1, () -> "expired");
        pass(100);
        afterRead.set(() -> {
            call(() -> items(node).load(1, () -> "successor")).get();
            pass(2);
        });

        assertThat(items(node).<String>load(1, () -> "successor")).isEqualTo("successor");
    }

    @Test
    void aFailedLoadFallsBackOnTheValueThatIsWithinTheWindow() {
        Node node = start(cache, TTL, "stampede.defaults.stale-if-error=5s");
        items(node).load(1, () -> "expired");
        pass(100);
        afterRead.set(() -> {
            call(() -> items(node).load(1, () -> "successor")).get();
            pass(11);
        });
        database.failsWith(IllegalStateException::new);

        assertThat(items(node).find(1)).isEqualTo("successor");
    }

    @Test
    void aStaleWindowDoesNotLengthenTheNullTtl() {
        Node node = start(cache, TTL, "stampede.defaults.null-ttl=2s", "stampede.defaults.stale-if-error=1m");
        items(node).load(1, () -> null);

        assertThat(own(node).get(1)).isNotNull();
        pass(3);
        assertThat(own(node).get(1)).isNull();
    }

    @Test
    void aCommitKeepsTheCodeThatItHasPutWhileASlowReaderLoads() {
        Node node = start(cache);
        Gate missed = new Gate();
        Gate loading = database.holdNext();
        afterRead.set(missed::pass);
        Caller<String> reader = call(() -> items(node).find(1));
        missed.awaitArrival();

        inTransaction(node, () -> {
            items(node).update(1);
            items(node).put(1, "code");
            pass(2);
            missed.open();
            await().until(() -> database.running() == 1 || reader.isDone());
        });
        loading.open();
        reader.get();

        assertThat(own(node).get(1, String.class)).isEqualTo("code");
    }
}
