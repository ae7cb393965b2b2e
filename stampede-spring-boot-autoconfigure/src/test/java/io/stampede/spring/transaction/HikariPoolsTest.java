package io.stampede.spring.transaction;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.metrics.IMetricsTracker;
import io.stampede.spring.method.BeanIndex;
import java.sql.Connection;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.support.DefaultListableBeanFactory;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

class HikariPoolsTest {

    private int scans;

    private final DefaultListableBeanFactory beans = new DefaultListableBeanFactory() {
        @Override
        public String[] getBeanNamesForType(Class<?> type, boolean includeNonSingletons, boolean allowEagerInit) {
            scans++;
            return super.getBeanNamesForType(type, includeNonSingletons, allowEagerInit);
        }
    };

    private final HikariPools pools = new HikariPools(new BeanIndex(beans), () -> false);

    private static HikariDataSource startPool() {
        HikariConfig config = new HikariConfig();
        config.setJdbcUrl("jdbc:h2:mem:");
        config.setMaximumPoolSize(1);
        return new HikariDataSource(config);
    }

    @Test
    void manyWaitersCauseOneScanOfTheBeans() {
        try (HikariDataSource pool = startPool()) {
            beans.registerSingleton("pool", pool);

            for (int waiter = 0; waiter < 100; waiter++) {
                assertThat(pools.find()).isTrue();
            }

            assertThat(scans).isEqualTo(1);
        }
    }

    /** This fails if Hikari renames either private field, or the method in which a thread waits. */
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    @ExtendWith(OutputCaptureExtension.class)
    void aWaitingThreadIsSeenAndThePoolsOwnTrackerGoesOn(boolean hasTracker, CapturedOutput output) throws Exception {
        AtomicInteger heardByOwn = new AtomicInteger();
        AtomicInteger heardByUs = new AtomicInteger();
        try (HikariDataSource pool = startPool()) {
            if (hasTracker) {
                pool.setMetricsTrackerFactory((name, stats) -> new IMetricsTracker() {
                    @Override
                    public void recordConnectionAcquiredNanos(long nanos) {
                        heardByOwn.incrementAndGet();
                    }
                });
            }
            beans.registerSingleton("pool", pool);
            assertThat(pools.find()).isTrue();
            Connection only = pool.getConnection();
            FutureTask<Connection> borrowing = new FutureTask<>(pool::getConnection);
            Thread waiter = new Thread(borrowing);
            waiter.start();

            await().until(() -> pools.haveWaiters(heardByUs::incrementAndGet) && pools.isWaiting(waiter));
            only.close();
            borrowing.get().close();

            assertThat(heardByUs).hasValue(1);
            assertThat(heardByOwn).hasValue(hasTracker ? 2 : 0);
            assertThat(output).doesNotContain("Stampede cannot");
        }
    }

    @Test
    void aPoolThatIsRegisteredLaterIsFound() {
        beans.freezeConfiguration();
        assertThat(pools.find()).isFalse();

        try (HikariDataSource pool = startPool()) {
            beans.registerSingleton("pool", pool);

            assertThat(pools.find()).isTrue();
        }
    }
}
