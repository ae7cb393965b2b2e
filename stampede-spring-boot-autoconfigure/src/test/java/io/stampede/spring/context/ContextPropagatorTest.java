package io.stampede.spring.context;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.stampede.fixture.Gate;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.support.StaticListableBeanFactory;
import org.springframework.core.task.TaskDecorator;

class ContextPropagatorTest {

    private final List<String> loads = new CopyOnWriteArrayList<>();

    /** Two subscriptions to one {@code Mono} share the context that was captured when it was made. */
    @Test
    void twoLoadsThatShareACapturedContextEachRunOnce() throws Exception {
        Gate insideDecorator = new Gate();
        AtomicBoolean isFirst = new AtomicBoolean(true);
        Executor context = captureWith(task -> () -> {
            if (isFirst.getAndSet(false)) {
                insideDecorator.pass();
            }
            task.run();
        });

        CompletableFuture<Void> first = CompletableFuture.runAsync(() -> context.execute(() -> loads.add("first")));
        insideDecorator.awaitArrival();
        context.execute(() -> loads.add("second"));
        insideDecorator.open();
        first.get(10, SECONDS);

        assertThat(loads).containsExactly("second", "first");
    }

    @Test
    void aDecoratorMayRunTheLoadOnAThreadOfItsOwnAndWaitForIt() {
        captureWith(task -> () -> CompletableFuture.runAsync(task).join()).execute(() -> loads.add("load"));

        assertThat(loads).containsExactly("load");
    }

    @Test
    void aDecoratorThatDropsTheLoadFailsIt() {
        Executor context = captureWith(task -> () -> {});

        assertThatIllegalStateException()
                .isThrownBy(() -> context.execute(() -> loads.add("load")))
                .withMessageContaining("did not run the load");
    }

    @Test
    void aDecoratorThatCannotCaptureFailsOnlyALoadThatNeedsIt() {
        Executor context = captureWith(task -> {
            throw new IllegalStateException("No request");
        });

        assertThatIllegalStateException()
                .isThrownBy(() -> context.execute(() -> loads.add("load")))
                .withMessage("No request");
    }

    private static Executor captureWith(TaskDecorator decorator) {
        return new ContextPropagator(
                        new StaticListableBeanFactory(Map.of("decorator", decorator)), task -> task, Set::of)
                .capture()::execute;
    }
}
