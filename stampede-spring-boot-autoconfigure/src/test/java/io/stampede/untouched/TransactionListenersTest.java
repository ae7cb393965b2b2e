package io.stampede.untouched;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.Stampede;
import io.stampede.StampedeCache;
import io.stampede.StampedeSafe;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

class TransactionListenersTest {

    private final AtomicInteger begun = new AtomicInteger();

    private final TransactionExecutionListener listener = new TransactionExecutionListener() {
        @Override
        public void afterBegin(TransactionExecution transaction, Throwable failure) {
            begun.incrementAndGet();
        }
    };

    @ParameterizedTest
    @EnumSource
    void aManagerMayHaveAnUnmodifiableListOfListeners(Setup setup) {
        withListeners(setup, List.of(listener)).run(context -> {
            transactions(context).executeWithoutResult(status -> {});

            assertThat(begun).hasValue(1);
        });
    }

    @ParameterizedTest
    @EnumSource
    void theApplicationsListStaysItsOwnAndStaysInForce(Setup setup) {
        List<TransactionExecutionListener> own = new ArrayList<>();
        withListeners(setup, own).run(context -> {
            assertThat(own).isEmpty();
            DataSourceTransactionManager manager = context.getBean(DataSourceTransactionManager.class);

            own.add(listener);
            manager.addListener(listener);
            transactions(context).executeWithoutResult(status -> {});
            assertThat(begun).hasValue(2);

            manager.getTransactionExecutionListeners().remove(listener);
            assertThat(own).containsExactly(listener);
            manager.getTransactionExecutionListeners().removeIf(each -> each == listener);
            assertThat(own).isEmpty();
            own.add(listener);
            manager.getTransactionExecutionListeners().clear();
            assertThat(own).isEmpty();
        });
    }

    @ParameterizedTest
    @EnumSource(names = {"PLAIN_SPRING", "STARTER_ONLY"})
    void nothingIsAddedToTheTransactionsOfAnApplicationThatDoesNotUseStampede(Setup setup) {
        withListeners(setup, new ArrayList<>())
                .run(context -> transactions(context).executeWithoutResult(status -> {
                    assertThat(TransactionSynchronizationManager.getSynchronizations())
                            .isEmpty();
                    assertThat(TransactionSynchronizationManager.getResourceMap())
                            .as("only the connection")
                            .hasSize(1);
                }));
    }

    /** A load is stored only from a transaction whose beginning Stampede has seen. */
    @Test
    void aManagerWithAnUnmodifiableListIsStillListenedTo() {
        withListeners(Setup.WITH_A_CACHE, List.of(listener)).run(context -> {
            StampedeCache cache = context.getBean(Stampede.class).cache(Setup.CACHE);

            transactions(context).executeWithoutResult(status -> {
                assertThat(TransactionSynchronizationManager.getSynchronizations())
                        .hasSize(1);
                cache.get("key", () -> "value");
            });

            assertThat(cache.contains("key")).isTrue();
        });
    }

    @Test
    void anAnnotationAloneIsAUse() {
        withListeners(Setup.STARTER_ONLY, List.of())
                .withBean(Annotated.class)
                .run(TransactionListenersTest::assertListenedTo);
    }

    /** Such a bean shows its annotations only once it exists, which may be in the middle of a transaction. */
    @Test
    void aLazyBeanOfUnknownClassMayBeAUse() {
        withListeners(Setup.STARTER_ONLY, List.of())
                .withBean(Names.class, Annotated::new, definition -> definition.setLazyInit(true))
                .run(TransactionListenersTest::assertListenedTo);
    }

    interface Names {
        String name();
    }

    static class Annotated implements Names {
        @Override
        @StampedeSafe(ttl = "1m")
        public String name() {
            return "name";
        }
    }

    private static void assertListenedTo(ApplicationContext context) {
        transactions(context)
                .executeWithoutResult(status -> assertThat(TransactionSynchronizationManager.getSynchronizations())
                        .hasSize(1));
    }

    private static ApplicationContextRunner withListeners(
            Setup setup, Collection<TransactionExecutionListener> listeners) {
        return setup.runner().withBean(DataSourceTransactionManager.class, () -> {
            DataSourceTransactionManager manager =
                    new DataSourceTransactionManager(new DriverManagerDataSource("jdbc:h2:mem:"));
            manager.setTransactionExecutionListeners(listeners);
            return manager;
        });
    }

    private static TransactionTemplate transactions(ApplicationContext context) {
        return new TransactionTemplate(context.getBean(DataSourceTransactionManager.class));
    }
}
