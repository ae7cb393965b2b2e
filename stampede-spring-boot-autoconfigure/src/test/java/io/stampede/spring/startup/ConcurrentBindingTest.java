package io.stampede.spring.startup;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.stampede.StampedeSafe;
import io.stampede.autoconfigure.StampedeAutoConfiguration;
import io.stampede.core.cache.Caches;
import io.stampede.core.cache.NamedCache;
import io.stampede.fixture.Database;
import io.stampede.fixture.Gate;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.cache.interceptor.KeyGenerator;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Lazy;
import org.springframework.core.task.TaskDecorator;

/**
 * Spring holds its singleton lock while it creates a bean, and that bean may call a cached method. These tests fail if
 * Stampede holds a lock of its own while it asks Spring for a bean. Each closes its context only on success, because
 * closing a deadlocked context would hang.
 */
class ConcurrentBindingTest {

    private final AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext(
            AopAutoConfiguration.class, Beans.class, StampedeAutoConfiguration.class);

    @Test
    void aBeanUnderConstructionCallsACachedMethodWhileAnotherThreadBindsIt() throws Exception {
        Names names = context.getBean(Names.class);

        assertThat(callFromBothThreads(() -> names.find(1))).containsExactly("1:v1", "1:v1");

        NamedCache cache = context.getBean(Caches.class).find("names.find");
        assertThat(cache.members()).hasSize(1);
        assertThat(cache.typedCaches()).hasSize(1);
        assertThat(context.getBean(Database.class).loads()).isOne();
        context.close();
    }

    @Test
    void aBeanUnderConstructionCallsACachedMethodWhileAnotherThreadFetchesTheTaskDecorators() throws Exception {
        Prices prices = context.getBean(Prices.class);

        assertThat(callFromBothThreads(() -> prices.find(1).join())).containsExactly("1:v1", "1:v1");

        assertThat(context.getBean(Database.class).loads()).isOne();
        context.close();
    }

    /** Makes the call first on a thread that then waits for Spring's lock, and then on the thread that holds it. */
    private List<String> callFromBothThreads(Supplier<String> call) throws Exception {
        Gate constructing = new Gate();
        context.registerBean("warmUp", String.class, () -> {
            constructing.pass();
            return call.get();
        });
        FutureTask<String> insideSpring = new FutureTask<>(() -> context.getBean("warmUp", String.class));
        FutureTask<String> outside = new FutureTask<>(call::get);

        start(insideSpring);
        constructing.awaitArrival();
        Thread waiting = start(outside);
        await("the other thread waits for Spring's lock").until(() -> waiting.getState() == Thread.State.WAITING);
        constructing.open();

        return List.of(insideSpring.get(10, SECONDS), outside.get(10, SECONDS));
    }

    private static Thread start(Runnable task) {
        Thread thread = new Thread(task);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    @Configuration(proxyBeanMethods = false)
    static class Beans {

        @Bean
        Database database() {
            return new Database();
        }

        /** Start-up cannot see this bean's class, so its method is bound on the first call. */
        @Bean
        @Lazy
        Names names(Database database) {
            return new DatabaseNames(database);
        }

        @Bean
        Prices prices(Database database) {
            return new Prices(database);
        }

        @Bean
        @Lazy
        KeyGenerator firstArgument() {
            return (target, method, arguments) -> arguments[0];
        }

        @Bean
        @Lazy
        TaskDecorator decorator() {
            return task -> task;
        }
    }

    interface Names {
        String find(int id);
    }

    static class DatabaseNames implements Names {
        private final Database database;

        DatabaseNames(Database database) {
            this.database = database;
        }

        @Override
        @StampedeSafe(ttl = "1h", keyGenerator = "firstArgument")
        public String find(int id) {
            return database.read(id);
        }
    }

    static class Prices {
        private final Database database;

        Prices(Database database) {
            this.database = database;
        }

        @StampedeSafe(ttl = "1h")
        CompletableFuture<String> find(int id) {
            return CompletableFuture.completedFuture(database.read(id));
        }
    }
}
