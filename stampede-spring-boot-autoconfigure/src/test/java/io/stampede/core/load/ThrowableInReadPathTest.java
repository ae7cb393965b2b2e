package io.stampede.core.load;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.core.cache.Telemetry;
import io.stampede.core.cache.Transaction;
import io.stampede.core.concurrent.Time;
import io.stampede.core.concurrent.WaitStrategy;
import io.stampede.core.store.Address;
import io.stampede.core.store.Backend;
import io.stampede.core.store.Store;
import io.stampede.fixture.Backends;
import io.stampede.fixture.ManualTime;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.aopalliance.intercept.MethodInterceptor;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.aop.framework.ProxyFactory;

/**
 * Makes the engine's first call of a collaborator throw an error, then its second, and so on through a whole read. Each
 * time the caller must get an answer, and no flight, ticket or permit may be left.
 */
class ThrowableInReadPathTest {

    enum Scenario {
        MISS,
        FAILING_LOAD,
        BACKGROUND_REFRESH,
        UNSHARED_LOAD
    }

    private int calls;
    private int firstFailing;
    private int lastFailing;

    /** With more than one failure in a row the clean-up fails too, as it does when the stack is full. */
    @ParameterizedTest
    @CsvSource({
        "MISS, 1",
        "MISS, 1000",
        "FAILING_LOAD, 1",
        "FAILING_LOAD, 1000",
        "BACKGROUND_REFRESH, 1",
        "BACKGROUND_REFRESH, 1000",
        "UNSHARED_LOAD, 1",
        "UNSHARED_LOAD, 1000"
    })
    void nothingIsLeftBehind(Scenario scenario, int failuresInARow) {
        int position = 0;
        do {
            position++;
        } while (readWithFailureAt(position, failuresInARow, scenario));
        assertThat(position).as("the places that were made to fail").isGreaterThan(10);
    }

    /** Returns whether the read made enough calls to reach that position. */
    private boolean readWithFailureAt(int position, int failuresInARow, Scenario scenario) {
        ManualTime time = new ManualTime();
        List<Runnable> background = new ArrayList<>();
        failCalls(0, 0);
        TestEngine engine = new TestEngine(
                failing(Time.class, time),
                failing(Backend.class, Backends.local(failing(Time.class, time))),
                failing(Telemetry.class, Telemetry.NONE),
                background::add,
                "ttl=10s",
                "stale-while-revalidate=1h");
        if (scenario == Scenario.BACKGROUND_REFRESH) {
            engine.read(1);
            engine.loads.get(0).complete("old");
            time.advance(Duration.ofSeconds(11));
        }

        failCalls(position, failuresInARow);
        CompletableFuture<Object> call = CompletableFuture.completedFuture(1L)
                .thenCompose(key -> engine.read(key, scenario == Scenario.UNSHARED_LOAD ? bypassing() : null));
        background.forEach(task -> CompletableFuture.runAsync(task, Runnable::run));
        endLoads(
                engine,
                scenario == Scenario.FAILING_LOAD
                        ? load -> load.completeExceptionally(new Exception())
                        : load -> load.complete("new"));
        boolean reached = calls >= position;
        failCalls(0, 0);
        if (failuresInARow > 1) {
            engine.caches.maintain();
        }

        String where = "after a failure at call " + position;
        assertThat(call).as(where).isDone();
        assertThat(engine.flightStates()).as(where).isEmpty();
        assertThat(engine.upstream.budget().running() + engine.upstream.budget().queued())
                .as(where)
                .isZero();
        Address address = new Address(1L, engine.cache.ownGroup());
        assertThat(engine.typedCache
                        .store()
                        .read(List.of(address), WaitStrategy.BLOCKING)
                        .join()
                        .get(0)
                        .tickets())
                .as(where)
                .isEmpty();
        engine.evict(1);
        CompletableFuture<Object> next = engine.read(1);
        endLoads(engine, load -> load.complete("next"));
        assertThat(next).as(where).isCompletedWithValue("next");
        return reached;
    }

    /** A transaction that has evicted every key, so that it loads only for itself. */
    private static Transaction bypassing() {
        return ProxyFactory.getProxy(Transaction.class, (MethodInterceptor)
                call -> call.getMethod().getName().equals("began") ? (Object) 0L : true);
    }

    private static void endLoads(TestEngine engine, Consumer<CompletableFuture<Object>> end) {
        List.copyOf(engine.loads).forEach(end);
    }

    private void failCalls(int first, int count) {
        calls = 0;
        firstFailing = first;
        lastFailing = first + count - 1;
    }

    /** The stores that the collaborator hands out fail in the same way. */
    private <T> T failing(Class<T> type, T target) {
        ProxyFactory proxy = new ProxyFactory(type, (MethodInterceptor) call -> {
            calls++;
            if (calls >= firstFailing && calls <= lastFailing) {
                throw new StackOverflowError("as planned");
            }
            Object result = call.proceed();
            return result instanceof Store store ? failing(Store.class, store) : result;
        });
        proxy.setTarget(target);
        return type.cast(proxy.getProxy());
    }
}
