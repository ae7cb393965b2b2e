package io.stampede.transaction;

import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.support.DefaultListableBeanFactory;

class HikariPoolsTest {

    private int scans;

    private final DefaultListableBeanFactory beans = new DefaultListableBeanFactory() {
        @Override
        public String[] getBeanNamesForType(Class<?> type, boolean includeNonSingletons, boolean allowEagerInit) {
            scans++;
            return super.getBeanNamesForType(type, includeNonSingletons, allowEagerInit);
        }
    };

    private final HikariPools pools = new HikariPools(beans, () -> false);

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
